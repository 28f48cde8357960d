import { useState } from "react";
import { useLocation } from "wouter";
import { useAction } from "../api/load";
import { request } from "../api/request";
import { useLack } from "../api/rights";
import type { CreateRolloutInput, DetailsFragment, FailurePolicy, TargetKind } from "../generated/graphql";
import { Card, Problem } from "../parts/Page";
import { BatchEditor } from "./BatchEditor";
import { asCurl } from "./curl";
import { draft, inputOf, isValid } from "./plan";
import { create } from "./queries";
import { Images } from "./RolloutPage";
import { pathOf, roleFor, unitOf } from "./standing";
import { Timeline } from "./Timeline";

export interface Target {
  kind: TargetKind;
  name: string;
  replicas: number;
  rollout?: string | null;
  containers: { name: string; image: string }[];
}

export function RolloutForm({ namespace, target }: { namespace: string; target: Target }): React.JSX.Element {
  const [images, setImages] = useState(() => target.containers.map(({ name, image }) => ({ container: name, image })));
  const [drafts, setDrafts] = useState(() => [draft("1", { pause: true }), draft("100%")]);
  const [name, setName] = useState("");
  const [onFailure, setOnFailure] = useState<FailurePolicy>("Pause");
  const input: CreateRolloutInput = {
    namespace, name: name.trim() || undefined, target: { kind: target.kind, name: target.name }, onFailure, batches: drafts.map(inputOf),
    images: images.map((entry) => ({ ...entry, image: entry.image.trim() })).filter(({ image }, i) => image !== target.containers[i]?.image),
  };
  return (
    <>
      <Card title="Change">
        <div className="fields">
          {images.map((entry, i) => (
            <label key={entry.container} className="wide">
              Image of {entry.container}
              <input value={entry.image} spellCheck={false} autoCapitalize="none" onChange={(event) => setImages(images.with(i, { ...entry, image: event.target.value }))} />
            </label>
          ))}
          <label>Name (optional)<input value={name} autoCapitalize="none" onChange={(event) => setName(event.target.value)} /></label>
          <label>
            If a batch fails
            <select value={onFailure} onChange={(event) => setOnFailure(event.target.value as FailurePolicy)}>
              <option value="Pause">Pause</option>
              <option value="Rollback">Roll back</option>
            </select>
          </label>
        </div>
      </Card>
      <Card title="Batches"><BatchEditor drafts={drafts} size={target.replicas} unit={unitOf(target)} onChange={setDrafts} /></Card>
      {/* Any edit discards the preview. */}
      <Submit key={JSON.stringify(input)} input={input} valid={isValid(drafts)} />
    </>
  );
}

function Submit({ input, valid }: { input: CreateRolloutInput; valid: boolean }): React.JSX.Element {
  const [, navigate] = useLocation();
  // Sending it again after a lost reply returns the first rollout.
  const [key] = useState(() => crypto.getRandomValues(new Uint32Array(4)).join("-"));
  const [result, setResult] = useState<DetailsFragment>();
  const [copied, setCopied] = useState<string>();
  const action = useAction();
  const lack = useLack(input.namespace, roleFor(input));
  const incomplete = input.images?.length ? (valid ? undefined : "Mend the batches first.") : "Change an image first.";
  const off = !!(lack ?? incomplete) || action.busy;
  const send = async (dryRun: boolean): Promise<DetailsFragment> => (await request(create, { input, key, dryRun })).createRollout;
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
        <button className="primary" disabled={off} onClick={() => void action.run(async () => navigate(pathOf(await send(false))))}>Start rollout</button>
        <button disabled={off} onClick={() => void action.run(async () => setResult(await send(true)))}>Preview</button>
        <button disabled={!!incomplete} onClick={() => void copy()}>Copy as curl</button>
        <span className="muted small">{lack ?? incomplete}</span>
      </div>
      <Problem error={action.error} />
      {copied && <div role="status"><p className="muted small">{copied}</p><pre>{asCurl(input)}</pre></div>}
      {result && (
        <Card title="Preview">
          <p className="muted">The server accepts this. Nothing has been stored.</p>
          <Images rollout={result} />
          <Timeline rollout={result} />
        </Card>
      )}
    </>
  );
}
