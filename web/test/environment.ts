/** Returns a setting that the Go test has passed, such as TIDEGATE_TOKEN for "TOKEN". */
export function env(name: string): string {
  const value = process.env[`TIDEGATE_${name}`];
  if (!value) throw new Error(`TIDEGATE_${name} is not set; run these tests with: go test ./test/web`);
  return value;
}
