import type { ChangeFragment } from "../generated/graphql";
import { formatPath, isMap, type Path, valueAt } from "./spec";
import { toYaml } from "./yaml";

function keysOf(...maps: object[]): string[] {
  return [...new Set(maps.flatMap((map) => Object.keys(map)))];
}

function asText(value: unknown): string | null {
  return value === undefined ? null : toYaml(value).trimEnd();
}

/** Lists the fields in which two values differ. The order of a map's keys does not count. */
export function difference(before: unknown, after: unknown, path: Path = []): ChangeFragment[] {
  const below = (step: string | number) => difference(valueAt(before, [step]), valueAt(after, [step]), [...path, step]);
  if (isMap(before) && isMap(after)) return keysOf(before, after).flatMap(below);
  if (Array.isArray(before) && Array.isArray(after)) return keysOf(before, after).map(Number).flatMap(below);
  if (before === after) return [];
  const change = { path: formatPath(path), from: asText(before), to: asText(after) };
  if (before === undefined) return [{ ...change, action: "Added" }];
  return [{ ...change, action: after === undefined ? "Removed" : "Changed" }];
}

export function isSame(a: unknown, b: unknown): boolean {
  return difference(a, b).length === 0;
}

/** Combines two edits of one base. Where both have changed a field or a list, mine stands. */
export function merge(base: unknown, mine: unknown, theirs: unknown): unknown {
  if (isSame(base, mine)) return theirs;
  if (!isMap(mine) || !isMap(theirs)) return mine;
  const entries = keysOf(mine, theirs).map((key) => {
    return [key, merge(valueAt(base, [key]), valueAt(mine, [key]), valueAt(theirs, [key]))];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
