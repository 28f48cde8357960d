import {
  type Document,
  isMap,
  isNode,
  isPair,
  isScalar,
  LineCounter,
  parseDocument,
  stringify,
  type Tags,
  visit,
} from "yaml";
import type { Path, Spec } from "./spec";

const jsonTags = /:(map|seq|str|null|bool|int|float|merge)$/;

/** Drops the types of YAML 1.1 that kubectl leaves as text, such as dates and 12:30. */
function onlyJsonTypes(tags: Tags): Tags {
  return tags.filter((tag) => typeof tag !== "string" && jsonTags.test(tag.tag) && tag.format !== "TIME");
}

/** Manifests are written for kubectl, which reads YAML 1.1: there a file mode such as 0644 is octal. */
const dialect = { version: "1.1", customTags: onlyJsonTypes } as const;

export function toYaml(value: unknown): string {
  return stringify(value, { ...dialect, lineWidth: 0, aliasDuplicateObjects: false });
}

export interface Parsed {
  /** Undefined if the text has a fault. */
  spec?: Spec;
  fault?: string;
  /** Returns the line of a path, or else that of the nearest parent which the text has. */
  lineOf: (path: Path) => number | undefined;
}

interface Fault {
  offset: number;
  message: string;
}

export function parseSpec(text: string): Parsed {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { ...dialect, lineCounter, prettyErrors: false, stringKeys: true });
  function lineOf(path: Path): number | undefined {
    if (path.length === 0) return undefined;
    const offset = offsetOf(document, path);
    return offset === undefined ? lineOf(path.slice(0, -1)) : lineCounter.linePos(offset).line;
  }
  const fault = syntaxFault(document) ?? shapeFault(document) ?? valueFault(document) ?? slipFault(document);
  if (fault) return { lineOf, fault: `Line ${lineCounter.linePos(fault.offset).line}: ${fault.message}.` };
  try {
    return { lineOf, spec: document.toJS() as Spec };
  } catch (error) {
    // Aliases can expand beyond all measure, and a merge key can have something other than a map.
    return { lineOf, fault: `${(error as Error).message}.` };
  }
}

/** Returns where a map's key or a list's item begins. */
function offsetOf(document: Document, path: Path): number | undefined {
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.map(({ key }) => key).find((key) => isScalar(key) && key.value === path.at(-1))
    : document.getIn(path, true);
  return isNode(node) ? node.range?.[0] : undefined;
}

function syntaxFault(document: Document): Fault | undefined {
  const [first] = [...document.errors, ...document.warnings];
  if (!first) return undefined;
  const message = first.code === "MULTIPLE_DOCS" ? "A second document begins; a spec is only one" : first.message;
  return { offset: first.pos[0], message };
}

function shapeFault(document: Document): Fault | undefined {
  if (!isMap(document.contents)) return { offset: 0, message: "A spec is a map of fields" };
  if (!document.has("apiVersion") || !document.has("spec")) return undefined;
  return { offset: offsetOf(document, ["spec"]) ?? 0, message: "This is a whole object; keep only what is under spec" };
}

/** Finds a value that JSON cannot carry, and that would be changed or lost on its way to the server. */
function valueFault(document: Document): Fault | undefined {
  let fault: Fault | undefined;
  visit(document, {
    Scalar(_, { value, range }) {
      if (typeof value !== "number" || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return;
      fault ??= { offset: range?.[0] ?? 0, message: "This number cannot be sent exactly; put it in quotes" };
    },
    Alias(_, alias, parents) {
      const anchored = alias.resolve(document);
      if (anchored && !parents.includes(anchored)) return;
      fault ??= { offset: alias.range?.[0] ?? 0, message: `The alias ${alias.source} needs an earlier, closed anchor` };
    },
  });
  return fault;
}

/** Finds what is valid YAML but seldom what was meant: a field without a value, and a number that is octal. */
function slipFault(document: Document): Fault | undefined {
  let fault: Fault | undefined;
  visit(document, {
    Scalar(_, { value, source = "", range }, parents) {
      const offset = range?.[0] ?? 0;
      if (value === null && source === "") {
        fault ??= { offset, message: "This has no value; indent what belongs to it, write {} or null, or remove it" };
      } else if (typeof value === "number" && /^[-+]?0[\d_]+$/.test(source) && !isFileMode(parents)) {
        fault ??= { offset, message: `${source} is ambiguous; leave out the leading zero, or put text in quotes` };
      }
    },
  });
  return fault;
}

/** Whether a value is in a field such as defaultMode, or in a JSON patch of one. */
function isFileMode(parents: readonly unknown[]): boolean {
  const [map, pair] = parents.slice(-2);
  const key = isPair(pair) && isScalar(pair.key) ? pair.key.value : undefined;
  const field = key === "value" && isMap(map) ? map.get("path") : key;
  return typeof field === "string" && /mode$/i.test(field);
}
