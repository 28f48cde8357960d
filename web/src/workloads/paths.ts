export function workloadPath({ namespace, kind, name }: { namespace: string; kind: string; name: string }): string {
  return `/workloads/${namespace}/${kind}/${name}`;
}
