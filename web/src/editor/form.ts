// Describes a form as data, so that the editor knows which of the server's errors have a field to be shown at.
import { formatPath, isMap, itemsOf, type Path, type Spec, valueAt } from "./spec";

/** Converts between a value of the spec and what is typed. Empty text always means that the field is absent. */
export interface Format {
  show: (value: unknown) => string;
  parse: (typed: string) => unknown;
  /** Says what is wrong with text that parses only with a loss or a guess, which the server could not notice. */
  check?: (typed: string) => string | undefined;
}

interface Described {
  label: string;
  path: Path;
  hint?: string;
  wide?: boolean;
}

export type TextField = Described & { format: Format; placeholder?: string };
/** The choice whose value is undefined leaves the field out. */
export type ChoiceField = Described & { choices: [label: string, value: unknown][] };
type CheckField = Described & { whenChecked: unknown };
export type Field = TextField | ChoiceField | CheckField;

export interface List {
  path: Path;
  /** What one item is called, such as "Batch". */
  noun: string;
  items: Field[][];
  addLabel: string;
  blank: unknown;
}

export interface Section {
  title: string;
  about?: string;
  fields?: Field[];
  list?: List;
}

/** Describes a list of the spec. The paths that `fieldsOf` returns begin at the item. */
export function listOf(spec: Spec, list: Omit<List, "items">, fieldsOf: (item: unknown) => Field[]): List {
  const items = itemsOf(valueAt(spec, list.path)).map((item, i) =>
    fieldsOf(item).map((field) => ({ ...field, path: [...list.path, i, ...field.path] })),
  );
  return { ...list, items };
}

/** Whether an error with this path is about the field. One about a whole selector is shown at its labels. */
export function isAbout(errorPath: string, field: Field): boolean {
  const own = formatPath(field.path);
  if (errorPath === own) return true;
  if (!("format" in field)) return false;
  if (field.format === labels && errorPath === formatPath(field.path.slice(0, -1))) return true;
  return errorPath.startsWith(`${own}.`) || errorPath.startsWith(`${own}[`);
}

export function hasPlaceFor(errorPath: string, sections: Section[]): boolean {
  return sections.some(({ fields = [], list }) => {
    if (list && formatPath(list.path) === errorPath) return true;
    return [...fields, ...(list?.items.flat() ?? [])].some((field) => isAbout(errorPath, field));
  });
}

function show(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

function split(typed: string): string[] {
  const parts = typed.split(",").map((part) => part.trim());
  return parts.filter(Boolean);
}

export const text: Format = { show, parse: (typed) => typed };

/** A count, or else text such as 50%. The server says whether the field takes that. */
export const amount: Format = { show, parse: (typed) => (/^-?\d{1,15}$/.test(typed) ? Number(typed) : typed) };

export const words: Format = {
  show: (value) => (Array.isArray(value) ? value.map(show).join(", ") : show(value)),
  parse: split,
};

const labels: Format = {
  show(value) {
    if (!isMap(value)) return show(value);
    const pairs = Object.entries(value).map(([key, label]) => `${key}=${show(label)}`);
    return pairs.join(", ");
  },
  parse(typed) {
    const pairs = split(typed).map((pair) => pair.split("="));
    return Object.fromEntries(pairs.map(([key = "", ...rest]) => [key.trim(), rest.join("=").trim()]));
  },
  check(typed) {
    const pairs = split(typed);
    const bare = pairs.find((pair) => !pair.includes("="));
    if (bare) return `Write ${bare} as key=value`;
    const keys = pairs.map((pair) => pair.split("=")[0]!.trim());
    const repeated = keys.find((key, i) => keys.indexOf(key) < i);
    return repeated && `Give the key ${repeated} only once`;
  },
};

/** The field for a selector's labels. Its expressions are only in the YAML. */
export function selectorField(spec: Spec, key: string, label: string, hint: string): Field {
  const hasExpressions = itemsOf(valueAt(spec, [key, "matchExpressions"])).length > 0;
  return {
    label,
    path: [key, "matchLabels"],
    format: labels,
    placeholder: "key=value, key=value",
    hint: hasExpressions ? "The matchExpressions in the YAML apply too." : hint,
    wide: true,
  };
}

/** The fields that let a policy or a sidecar set reach other namespaces. */
export function platformFields(spec: Spec): Field[] {
  const toggle: Field = {
    label: "Platform-wide",
    path: ["namespaceSelector"],
    whenChecked: {},
    hint: "Needed in Tidegate's own namespace, and possible only there.",
    wide: true,
  };
  if (!spec.namespaceSelector) return [toggle];
  return [toggle, selectorField(spec, "namespaceSelector", "Namespace labels", "Without any, all namespaces.")];
}
