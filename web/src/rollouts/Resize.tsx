import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { ApiError, request } from "../api/request";
import type { DetailsFragment } from "../generated/graphql";
import { unitOf } from "../kinds";
import { ErrorNotice } from "../parts/Page";
import { BatchEditor } from "./BatchEditor";
import { draftOf, inputOf, isValid, same } from "./plan";
import { resize } from "./queries";

/** Edits a live rollout's plan. Whatever happens to the rollout meanwhile, what was typed stays. */
export function Resize({ rollout, onDone }: { rollout: DetailsFragment; onDone: () => void }): React.JSX.Element {
  const stored = rollout.batches.map(draftOf);
  // The stored plan as the person last saw it, to notice when someone else changes it.
  const [seen, setSeen] = useState(stored);
  const [drafts, setDrafts] = useState(stored);
  // A batch that started after it was edited stays open, so that the edit can be moved or taken back.
  const isEdited = (i: number): boolean => !same(stored.slice(i, i + 1), drafts.slice(i, i + 1));
  const firstOpen = rollout.batches.findIndex((batch, i) => batch.state === "Pending" || isEdited(i));
  const locked = firstOpen < 0 ? stored.length : firstOpen;

  async function save(): Promise<void> {
    if (!same(stored, seen)) {
      setSeen(stored);
      throw new ApiError(
        "CONFLICT",
        "someone else has changed the batches to those shown above. Save again to replace theirs with yours",
      );
    }
    await request(resize, {
      namespace: rollout.namespace,
      name: rollout.name,
      batches: drafts.map(inputOf),
      resourceVersion: rollout.resourceVersion,
    });
    onDone();
  }
  const saving = useMutation({ mutationFn: save });

  return (
    <form
      aria-label="Edit batches"
      onSubmit={(event) => {
        event.preventDefault();
        saving.mutate();
      }}
    >
      <BatchEditor
        drafts={drafts}
        size={rollout.replicas}
        unit={unitOf(rollout.target)}
        locked={locked}
        onChange={setDrafts}
      />
      <ErrorNotice error={saving.error} />
      <div className="buttons">
        <button className="primary" disabled={saving.isPending || !isValid(drafts)}>
          Save batches
        </button>
        <button type="button" onClick={onDone}>
          Cancel
        </button>
      </div>
    </form>
  );
}
