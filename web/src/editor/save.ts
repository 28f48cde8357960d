import { ApiError } from "../api/request";
import { isSame } from "./difference";
import type { EditableKind, Effect, Ref } from "./kind";
import type { Spec } from "./spec";

/** As a precondition, this resourceVersion says that the object must not exist. */
const noVersion = "0";
const maxAttempts = 5;
const retryDelayMs = 300;

export interface Edit extends Ref {
  spec: Spec;
  /** The stored spec that the edit began from. A new object has none. */
  base?: Spec;
}

/** Says that the stored spec is no longer the one that the edit began from. */
export class ChangedMeanwhile extends Error {
  constructor(readonly theirs: Spec) {
    super("Someone else has changed it since you began. Nothing was saved.");
  }
}

/** The precondition is what protects the other object. This only puts the refusal at the field. */
async function refuseIfTaken(kind: EditableKind, ref: Ref): Promise<void> {
  const taken = await kind.read(ref).then(Boolean, () => false);
  if (!taken) return;
  const message = `There is already a ${kind.noun} ${ref.name} in ${ref.namespace}.`;
  throw new ApiError("CONFLICT", message, { fields: [{ path: "name", message }] });
}

/**
 * Tries the edit as a dry run, and returns its effects with the precondition for saving it.
 *
 * A resourceVersion also changes with the status, so the version from the start of the edit would not do. This takes
 * the present one, and reads the spec after it: a write that still finds that version replaces that very spec.
 */
export async function preview(kind: EditableKind, edit: Edit): Promise<{ effects: Effect[]; precondition: string }> {
  const { namespace, name, spec, base } = edit;
  if (!base) {
    await refuseIfTaken(kind, { namespace, name });
    const tried = await kind.put({ namespace, name, spec, dryRun: true, resourceVersion: noVersion });
    return { effects: tried.effects(), precondition: noVersion };
  }
  const tried = await kind.put({ namespace, name, spec, dryRun: true });
  const stored = await kind.read({ namespace, name });
  if (!isSame(stored.spec, base)) throw new ChangedMeanwhile(stored.spec);
  return { effects: tried.effects(base), precondition: stored.version ?? tried.resourceVersion };
}

function warningsIn(effects: Effect[]): string[] {
  return effects.filter(({ atOnce }) => atOnce).map(({ text, gist }) => gist ?? text);
}

/**
 * Stores the edit, unless it would now do something at once that its preview has not shown. If only the status has
 * changed between the dry run and the write, it starts over.
 */
export async function save(kind: EditableKind, edit: Edit, previewed: Effect[]): Promise<void> {
  const { namespace, name, spec } = edit;
  for (let attempt = 1; ; attempt++) {
    const { effects, precondition } = await preview(kind, edit);
    if (warningsIn(effects).some((warning) => !warningsIn(previewed).includes(warning))) {
      throw new Error("The preview no longer holds, since the cluster has changed. Nothing was saved; preview again.");
    }
    try {
      await kind.put({ namespace, name, spec, dryRun: false, resourceVersion: precondition });
      return;
    } catch (error) {
      if (!(error instanceof ApiError) || error.code !== "CONFLICT") throw error;
    }
    if (attempt === maxAttempts) throw new Error("Its status keeps changing, so nothing was saved. Save again.");
    await new Promise((resolve) => setTimeout(resolve, retryDelayMs));
  }
}
