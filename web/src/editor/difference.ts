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

/** Returns the items of a list by their names, unless one has none of its own. An absent list has no items. */
function byName(list: unknown = []): Map<unknown, unknown> | undefined {
  if (!Array.isArray(list)) return undefined;
  const named = new Map(list.map((item: unknown) => [valueAt(item, ["name"]), item]));
  return named.size === list.length && !named.has(undefined) ? named : undefined;
}

function mergeLists(base: unknown, mine: unknown, theirs: unknown[]): unknown {
  const [before, own, other] = [byName(base), byName(mine), byName(theirs)];
  if (!before || !own || !other) return mine;
  const names = [...new Set([...own.keys(), ...other.keys()])];
  const items = names.map((name) => merge(before.get(name), own.get(name), other.get(name)));
  return items.filter((item) => item !== undefined);
}

/** Combines two edits of one base. Where both have changed a field, or a list without names, mine stands. */
export function merge(base: unknown, mine: unknown, theirs: unknown): unknown {
  if (isSame(base, mine)) return theirs;
  if (isSame(base, theirs)) return mine;
  if (Array.isArray(theirs)) return mergeLists(base, mine, theirs);
  if (!isMap(mine) || !isMap(theirs)) return mine;
  const entries = keysOf(mine, theirs).map((key) => {
    return [key, merge(valueAt(base, [key]), valueAt(mine, [key]), valueAt(theirs, [key]))];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
