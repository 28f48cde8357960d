// Reads and changes a spec as plain JSON. Nothing here assumes a shape, because the YAML may have any.

export type Spec = Record<string, unknown>;
export type Path = readonly (string | number)[];

export function isMap(value: unknown): value is Spec {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Returns the items of a list, and none for any other value. */
export function itemsOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function valueAt(value: unknown, [step, ...rest]: Path): unknown {
  if (step === undefined) return value;
  if (typeof step === "number") return valueAt(itemsOf(value)[step], rest);
  return isMap(value) && Object.hasOwn(value, step) ? valueAt(value[step], rest) : undefined;
}

/** These mean something else when they are empty than when they are absent. */
const meaningfulWhenEmpty = ["selector", "namespaceSelector", "approvers"];

function isLeftOver(key: string, value: unknown): boolean {
  const isEmpty = typeof value === "object" && value !== null && Object.keys(value).length === 0;
  return isEmpty && !meaningfulWhenEmpty.includes(key);
}

/** Returns a copy that has the value at the path. Undefined removes it, with the maps and lists that this empties. */
export function withValue(parent: unknown, [step, ...rest]: Path, value: unknown): unknown {
  if (step === undefined) return value;
  const child = withValue(valueAt(parent, [step]), rest, value);
  if (typeof step === "number") {
    return child === undefined ? itemsOf(parent).toSpliced(step, 1) : itemsOf(parent).toSpliced(step, 1, child);
  }
  const map = { ...(isMap(parent) ? parent : {}), [step]: child };
  if (child === undefined || (value === undefined && isLeftOver(step, child))) delete map[step];
  return map;
}

/** Writes a path as the server does, such as plan.batches[1].replicas. */
export function formatPath(path: Path): string {
  const steps = path.map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`));
  return steps.join("").replace(/^\./, "");
}

export function parsePath(text: string): Path {
  const steps = [...text.matchAll(/\[(\d+)\]|\[([^\]]*)\]|([^.[]+)/g)];
  return steps.map(([, index, key, name]) => (index ? Number(index) : (key ?? name ?? "")));
}
