import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { ApiError } from "../api/request";
import { ask, isRepeatedClick } from "../parts/Confirm";
import { type Override, useOverridable } from "../parts/override";
import { ErrorNotice } from "../parts/Page";
import { BatchEditor } from "./BatchEditor";
import { batchName } from "./message";
import { type Draft, draftOf, isAboutBatches, isValid, same } from "./plan";
import { readAfresh, resize } from "./requests";
import { useWhyOff } from "./rights";
import { countedUnit, hasEnded, isGroup, isSteerable, nounOf, type ReleaseDetails } from "./status";

const maxAttempts = 10;

export interface Edit {
  /** The stored plan that the person has set out from. */
  base: Draft[];
  drafts: Draft[];
}

export function beginEdit(release: ReleaseDetails): Edit {
  const stored = release.batches.map(draftOf);
  return { base: stored, drafts: stored };
}

/** What has happened to the rollout since the edit began, and keeps it from being saved. */
interface Conflict {
  kind: "ended" | "replaced" | "started";
  message: string;
}

function countStarted({ batches }: ReleaseDetails): number {
  return batches.filter(({ state }) => state !== "Pending").length;
}

/** Returns how many batches at the start have started, and are in the form as they are stored. */
function countLocked(release: ReleaseDetails, drafts: Draft[]): number {
  const started = release.batches.slice(0, countStarted(release)).map(draftOf);
  const firstEdited = started.findIndex((batch, i) => !same([batch], drafts.slice(i, i + 1)));
  return firstEdited < 0 ? started.length : firstEdited;
}

function conflictOf(release: ReleaseDetails, { base, drafts }: Edit): Conflict | undefined {
  if (!isSteerable(release)) {
    const state = hasEnded(release) ? "has ended" : "is rolling back";
    return { kind: "ended", message: `The ${nounOf(release)} ${state}, so its batches can no longer be changed.` };
  }
  if (!same(release.batches.map(draftOf), base)) {
    return { kind: "replaced", message: "Someone else has changed the batches. Theirs are above this form." };
  }
  const locked = countLocked(release, drafts);
  if (locked === countStarted(release)) return undefined;
  return { kind: "started", message: `${batchName(locked)} has started meanwhile, so your edit of it comes too late.` };
}

/**
 * Stores an edit unless it has a conflict. The resource version makes sure of that, but also changes with each write
 * of the status, such as a check's result. So after a refusal the rollout is read and judged again.
 */
async function store(release: ReleaseDetails, edit: Edit, why: Partial<Override>): Promise<true> {
  for (let attempt = 0; attempt < maxAttempts; attempt++) {
    const now = await readAfresh(release);
    const conflict = conflictOf(now, edit);
    if (conflict) throw new Error(conflict.message);
    try {
      await resize(now, edit.drafts, why);
      return true;
    } catch (error) {
      if (!(error instanceof ApiError && error.code === "CONFLICT")) throw error;
    }
  }
  throw new Error(`The ${nounOf(release)} moved on during each attempt, so nothing was stored. Save again.`);
}

/** Edits a live plan. Whatever happens to the rollout meanwhile, what was typed stays. */
export function Resize(props: {
  release: ReleaseDetails;
  edit: Edit;
  onChange: (edit: Edit) => void;
  onDone: () => void;
}): React.JSX.Element {
  const { release, edit, onChange, onDone } = props;
  const [reason, setReason] = useState("");
  const whyOff = useWhyOff(release).steer;
  const overridable = useOverridable();
  const saving = useMutation({
    async mutationFn(saved: Edit) {
      const isStored = await overridable((override) => store(release, saved, { reason, ...override }), reason);
      if (isStored) onDone();
    },
  });
  // The stream may bring the person's own plan before the reply does.
  const conflict = saving.isPending ? undefined : conflictOf(release, edit);
  const canSend = !whyOff && !saving.isPending && isValid(edit.drafts);
  const canSave = canSend && !conflict;

  function change(changed: Edit): void {
    if (saving.isError) saving.reset();
    onChange(changed);
  }

  async function replaceTheirs(): Promise<void> {
    const replacing = { ...edit, base: beginEdit(release).base };
    const confirmed = await ask("Replace their batches?", "What the other person has changed is lost.", "Replace");
    if (!confirmed) return;
    onChange(replacing);
    saving.mutate(replacing);
  }

  function restoreStarted(): void {
    const started = countStarted(release);
    change({ ...edit, drafts: [...edit.base.slice(0, started), ...edit.drafts.slice(started)] });
  }

  return (
    <form
      aria-label="Edit batches"
      onSubmit={(event) => {
        event.preventDefault();
        if (canSave) saving.mutate(edit);
      }}
    >
      <BatchEditor
        drafts={edit.drafts}
        size={release.replicas}
        unit={countedUnit(release)}
        members={isGroup(release) ? release.members.map(({ name }) => name) : undefined}
        traffic={!isGroup(release) && Boolean(release.traffic)}
        locked={countLocked(release, edit.drafts)}
        error={saving.error}
        onChange={(drafts) => change({ ...edit, drafts })}
      />
      <label className="reason">
        Reason for the edit (optional)
        <input value={reason} maxLength={500} onChange={(event) => setReason(event.target.value)} />
      </label>
      {!conflict && !isAboutBatches(saving.error) && <ErrorNotice error={saving.error} />}
      {conflict && (
        <div className="notice warn buttons">
          <p role="alert">{conflict.message}</p>
          {conflict.kind === "replaced" && (
            <>
              <button type="button" onClick={() => change(beginEdit(release))}>
                Start from theirs
              </button>
              <button type="button" disabled={!canSend} onClick={() => void replaceTheirs()}>
                Replace with mine
              </button>
            </>
          )}
          {conflict.kind === "started" && (
            <button type="button" onClick={restoreStarted}>
              Take that edit back
            </button>
          )}
        </div>
      )}
      <div className="buttons">
        <button className="primary" aria-disabled={!canSave} onClick={ignoreRepeat}>
          Save batches
        </button>
        <button type="button" onClick={(event) => isRepeatedClick(event) || onDone()}>
          Cancel
        </button>
        {whyOff && <span className="muted small">{whyOff}</span>}
      </div>
    </form>
  );
}

/** A notice that goes moves the buttons up, under the second click on it. */
function ignoreRepeat(event: React.MouseEvent): void {
  if (isRepeatedClick(event)) event.preventDefault();
}
