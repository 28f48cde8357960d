import type { Role } from "../generated/graphql";
import type { Section } from "./form";
import type { Spec } from "./spec";

export type Ref = {
  namespace: string;
  name: string;
};

export interface Stored {
  spec: Spec;
  /** The resourceVersion that goes with the spec, if that was not read straight from Kubernetes. */
  version?: string;
}

interface Write extends Ref {
  spec: Spec;
  dryRun: boolean;
  resourceVersion?: string;
}

/** One thing that a save would do. */
export interface Effect {
  text: string;
  /** Whether it changes running pods or clusters, with no gate. */
  atOnce?: boolean;
  /** Stands for the text when two previews are compared, if that has a count which may change meanwhile. */
  gist?: string;
}

interface Written {
  resourceVersion: string;
  /** Says what the write does, given the spec that it replaces. */
  effects: (before?: Spec) => Effect[];
}

/** What the list and the page of a kind need to offer its editor, which is loaded only when it is opened. */
export interface Kind {
  /** Such as "sidecar set". */
  noun: string;
  role: Role;
  /** The address of the list, under which the editor's are too. */
  listPath: string;
  pathOf: (ref: Ref) => string;
  /** Says what a deletion does. */
  deletion: string;
  remove: (ref: Ref) => Promise<unknown>;
}

/** What the editor needs to know of a kind. */
export interface EditableKind extends Kind {
  blank: (parameters: URLSearchParams) => Spec;
  sections: (spec: Spec, ref: Ref) => Section[];
  /** Names what only the YAML has. */
  yamlHint: string;
  read: (ref: Ref) => Promise<Stored>;
  put: (write: Write) => Promise<Written>;
}
