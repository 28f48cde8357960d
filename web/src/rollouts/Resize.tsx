import { useState } from "react";
import { useAction } from "../api/load";
import { Refusal, request } from "../api/request";
import type { DetailsFragment } from "../generated/graphql";
import { Problem } from "../parts/Page";
import { BatchEditor } from "./BatchEditor";
import { draftOf, inputOf, isValid, same } from "./plan";
import { resize } from "./queries";
import { unitOf } from "./standing";

/** Edits a live rollout's plan. Whatever happens to the rollout meanwhile, what was typed stays. */
export function Resize({ rollout, onDone }: { rollout: DetailsFragment; onDone: () => void }): React.JSX.Element {
  const stored = rollout.batches.map(draftOf);
  const [seen, setSeen] = useState(stored);
  const [drafts, setDrafts] = useState(stored);
  const saving = useAction();
  // A batch that started after it was edited stays open, so that the edit can be moved or taken back.
  const open = rollout.batches.findIndex((batch, i) => batch.state === "Pending" || !same(stored.slice(i, i + 1), drafts.slice(i, i + 1)));

  async function save(): Promise<void> {
    if (!same(stored, seen)) {
      setSeen(stored);
      throw new Refusal("CONFLICT", "someone else has changed the batches to those shown above. Save again to replace theirs with yours");
    }
    await request(resize, { namespace: rollout.namespace, name: rollout.name, batches: drafts.map(inputOf), resourceVersion: rollout.resourceVersion });
    onDone();
  }
  return (
    <form aria-label="Edit batches" onSubmit={(event) => {
      event.preventDefault();
      void saving.run(save);
    }}>
      <BatchEditor drafts={drafts} size={rollout.replicas} unit={unitOf(rollout.target)} locked={open < 0 ? stored.length : open} onChange={setDrafts} />
      <Problem error={saving.error} />
      <div className="buttons">
        <button className="primary" disabled={saving.busy || !isValid(drafts)}>Save batches</button>
        <button type="button" onClick={onDone}>Cancel</button>
      </div>
    </form>
  );
}
