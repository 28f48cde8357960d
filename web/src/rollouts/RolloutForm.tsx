import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useLocation } from "wouter";
import { request } from "../api/request";
import { useMissingRole } from "../api/rights";
import type { CreateRolloutInput, DetailsFragment, FailurePolicy } from "../generated/graphql";
import { roleFor, unitOf } from "../kinds";
import { Card, ErrorNotice } from "../parts/Page";
import { BatchEditor } from "./BatchEditor";
import { asCurl } from "./curl";
import { Images } from "./Images";
import { draft, inputOf, isValid } from "./plan";
import { create } from "./queries";
import { pathOf } from "./status";
import type { Target } from "./targets";
import { Timeline } from "./Timeline";

export function RolloutForm({ namespace, target }: { namespace: string; target: Target }): React.JSX.Element {
  const [images, setImages] = useState(() => target.containers.map(({ name, image }) => ({ container: name, image })));
  const [drafts, setDrafts] = useState(() => [draft("1", { pause: true }), draft("100%")]);
  const [name, setName] = useState("");
  const [onFailure, setOnFailure] = useState<FailurePolicy>("Pause");
  const changedImages = images
    .map(({ container, image }) => ({ container, image: image.trim() }))
    .filter(({ image }, i) => image !== target.containers[i]?.image);
  const input: CreateRolloutInput = {
    namespace,
    name: name.trim() || undefined,
    target: { kind: target.kind, name: target.name },
    onFailure,
    batches: drafts.map(inputOf),
    images: changedImages,
  };
  return (
    <>
      <Card title="Change">
        <div className="fields">
          {images.map((entry, i) => (
            <label key={entry.container} className="wide">
              Image of {entry.container}
              <input
                value={entry.image}
                spellCheck={false}
                autoCapitalize="none"
                onChange={(event) => setImages(images.with(i, { ...entry, image: event.target.value }))}
              />
            </label>
          ))}
          <label>
            Name (optional)
            <input value={name} autoCapitalize="none" onChange={(event) => setName(event.target.value)} />
          </label>
          <label>
            If a batch fails
            <select value={onFailure} onChange={(event) => setOnFailure(event.target.value as FailurePolicy)}>
              <option value="Pause">Pause</option>
              <option value="Rollback">Roll back</option>
            </select>
          </label>
        </div>
      </Card>
      <Card title="Batches">
        <BatchEditor drafts={drafts} size={target.replicas} unit={unitOf(target)} onChange={setDrafts} />
      </Card>
      {/* Any edit discards the preview. */}
      <Submit key={JSON.stringify(input)} input={input} valid={isValid(drafts)} />
    </>
  );
}

function whyIncomplete(input: CreateRolloutInput, batchesValid: boolean): string | undefined {
  if (!input.images?.length) return "Change an image first.";
  return batchesValid ? undefined : "Mend the batches first.";
}

function Submit({ input, valid }: { input: CreateRolloutInput; valid: boolean }): React.JSX.Element {
  const [, navigate] = useLocation();
  // With the same idempotency key, sending again after a lost reply returns the first rollout.
  const [key] = useState(() => crypto.getRandomValues(new Uint32Array(4)).join("-"));
  const [preview, setPreview] = useState<DetailsFragment>();
  const [copied, setCopied] = useState<string>();
  const creating = useMutation({
    async mutationFn({ dryRun }: { dryRun: boolean }) {
      const { createRollout } = await request(create, { input, key, dryRun });
      if (dryRun) setPreview(createRollout);
      else navigate(pathOf(createRollout));
    },
  });
  const missingRole = useMissingRole(input.namespace, roleFor(input));
  const incomplete = whyIncomplete(input, valid);
  const disabled = Boolean(missingRole ?? incomplete) || creating.isPending;
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(asCurl(input));
      setCopied("Copied:");
    } catch {
      setCopied("The browser keeps the clipboard closed; copy it from here:");
    }
  }
  return (
    <>
      <div className="buttons">
        <button className="primary" disabled={disabled} onClick={() => creating.mutate({ dryRun: false })}>
          Start rollout
        </button>
        <button disabled={disabled} onClick={() => creating.mutate({ dryRun: true })}>
          Preview
        </button>
        <button disabled={!!incomplete} onClick={() => void copy()}>
          Copy as curl
        </button>
        <span className="muted small">{missingRole ?? incomplete}</span>
      </div>
      <ErrorNotice error={creating.error} />
      {copied && (
        <div role="status">
          <p className="muted small">{copied}</p>
          <pre>{asCurl(input)}</pre>
        </div>
      )}
      {preview && (
        <Card title="Preview">
          <p className="muted">The server accepts this. Nothing has been stored.</p>
          <Images rollout={preview} />
          <Timeline rollout={preview} />
        </Card>
      )}
    </>
  );
}
