import { expect, test } from "@playwright/test";
import { difference, merge } from "../../src/editor/difference";
import { parsePath, withValue } from "../../src/editor/spec";
import { parseSpec, toYaml } from "../../src/editor/yaml";

test("a fault in the YAML names its line", () => {
  for (const [text, fault] of [
    ["a: 1\nb: [1\nc: 2", /^Line 3: /],
    ["a: 1\na: 2", /^Line 2: Map keys must be unique/],
    ["a: 1\n---\nb: 2", /^Line 2: A second document/],
    ["a: 1\n...\nb: 2", /^Line 3: A second document/],
    ["{a: 1}\nb", /^Line 2: /],
    ["", /^Line 1: A spec is a map/],
    ["- a", /^Line 1: A spec is a map/],
    ["apiVersion: v1\nkind: Placement\nspec: {}", /^Line 3: This is a whole object/],
    ["a: 1\nb: .inf", /^Line 2: This number/],
    ["a: .nan", /^Line 1: This number/],
    ["a: 9007199254740993", /^Line 1: This number/],
    ["a: 1\nb: *c", /^Line 2: The alias c/],
    ["a: &a [*a]", /^Line 1: The alias a/],
    ["a: 1\nmatchLabels:\nteam: b", /^Line 2: This has no value/],
    ["a: 1\nbakeSeconds: 060", /^Line 2: 060 is ambiguous/],
    ["groups: [007]", /^Line 1: 007 is ambiguous/],
    ["a: 1\nb: !secret x", /^Line 2: Unresolved tag/],
  ] as const) {
    expect(parseSpec(text), text).toMatchObject({ fault: expect.stringMatching(fault) });
  }
});

test("YAML is read as kubectl reads it, and written so that it reads the same", () => {
  const { spec } = parseSpec("mode: 0644\nfrom: 2027-11-26T00:00:00Z\nat: 12:30\na: &a {b: yes}\nc: {<<: *a}");
  expect(spec).toEqual({ mode: 420, from: "2027-11-26T00:00:00Z", at: "12:30", a: { b: true }, c: { b: true } });
  expect(parseSpec("{path: /a/defaultMode, value: 0440, b: null}").spec).toMatchObject({ value: 288, b: null });
  const texts = { y: "no", a: "0644", b: "1e3", c: "", d: "null", e: " x\n\ny ", f: "2027-11-26", 1: "#" };
  expect(parseSpec(toYaml(texts)).spec).toEqual(texts);
});

test("a server's path is found in the YAML, or else its nearest parent", () => {
  const { lineOf } = parseSpec("a:\n  list:\n    - b: 1\n    - b: 2\n      c: {x.y/z: 3}");
  const paths = ["a.list[1].c[x.y/z]", "a.list[1].absent", "a.list[7]", "absent"];
  expect(paths.map((path) => lineOf(parsePath(path)))).toEqual([5, 4, 2, undefined]);
});

test("a cleared field takes along only the parents that mean nothing when empty", () => {
  const spec = { selector: { matchLabels: { a: "b" } }, rules: { requirePlan: true }, list: [{ a: 1 }], other: {} };
  expect(withValue(spec, ["selector", "matchLabels"], undefined)).toEqual({ ...spec, selector: {} });
  expect(withValue(spec, ["rules", "requirePlan"], undefined)).toEqual({ ...spec, rules: undefined });
  expect(withValue(spec, ["list", 0, "a"], undefined)).toEqual({ ...spec, list: [{}] });
});

test("two edits are compared and combined by field", () => {
  expect(difference({ a: [1, 2], b: "1", c: 0 }, { c: 0, b: 1, a: [1] })).toEqual([
    { path: "a[1]", action: "Removed", from: "2", to: null },
    { path: "b", action: "Changed", from: '"1"', to: "1" },
  ]);
  const base = { mine: 1, theirs: 1, both: 1, removedByMe: 1, removedByThem: 1 };
  const mine = { mine: 2, theirs: 1, both: 2, removedByThem: 1 };
  const theirs = { mine: 1, theirs: 3, both: 3, removedByMe: 1, added: 3 };
  expect(merge(base, mine, theirs)).toStrictEqual({ mine: 2, theirs: 3, both: 2, added: 3 });
});

test("lists whose items have names are combined by name", () => {
  const named = (...names: string[]) => ({ freezes: names.map((name) => ({ name })) });
  expect(merge({}, named("mine"), named("theirs"))).toEqual(named("mine", "theirs"));
  expect(merge(named("a", "b"), named("a"), named("b", "c"))).toEqual(named("c"));
  expect(merge({ batches: [1] }, { batches: [2] }, { batches: [3] })).toEqual({ batches: [2] });
});
