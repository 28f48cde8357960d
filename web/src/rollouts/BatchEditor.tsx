import { plural } from "../parts/format";
import { type Draft, draft, resolve } from "./plan";

interface Props {
  drafts: Draft[];
  /** The target's size, and what that counts. */
  size: number;
  unit: string;
  /** How many batches at the start cannot be changed. */
  locked?: number;
  onChange: (drafts: Draft[]) => void;
}

export function BatchEditor({ drafts, size, unit, locked = 0, onChange }: Props): React.JSX.Element {
  const resolved = resolve(drafts, size);
  const change = (i: number, edit: Partial<Draft>): void => onChange(drafts.with(i, { ...drafts[i]!, ...edit }));
  const last = drafts.at(-1);
  const endsAt100 = last?.size.replaceAll(" ", "") === "100%" && (last.weight ?? 100) === 100;
  // A new batch goes before a final 100%, and halfway between the batch before it and the whole target.
  function add(): void {
    const at = endsAt100 ? Math.max(locked, drafts.length - 1) : drafts.length;
    const before = resolved[at - 1]?.replicas ?? 0;
    const percent = size > 0 ? Math.ceil((50 * (before + size)) / size) : 50;
    onChange(drafts.toSpliced(at, 0, draft(`${percent}%`)));
  }
  return (
    <div className="editor">
      {drafts.map((batch, i) => (
        <fieldset key={batch.id} disabled={i < locked} aria-label={`Batch ${i}`}>
          <strong>Batch {i}</strong>
          <label>
            Size
            <input
              value={batch.size}
              aria-invalid={Boolean(resolved[i]?.problem)}
              onChange={(event) => change(i, { size: event.target.value })}
            />
          </label>
          <label>
            Bake (s)
            <input
              value={batch.bake}
              inputMode="numeric"
              placeholder="0"
              onChange={(event) => change(i, { bake: event.target.value })}
            />
          </label>
          <label className="check">
            <input
              type="checkbox"
              checked={batch.pause}
              onChange={(event) => change(i, { pause: event.target.checked })}
            />
            Approval
          </label>
          <output className={resolved[i]?.problem ? "wrong" : undefined}>
            {resolved[i]?.problem ?? `${resolved[i]?.replicas} of ${plural(size, unit)}`}
            {batch.weight !== undefined && `, ${batch.weight}% of requests`}
            {batch.match && ", a match"}
            {batch.checks.length > 0 && `, ${plural(batch.checks.length, "check")}`}
          </output>
          {i < locked ? (
            <span className="muted">Started</span>
          ) : (
            <button
              type="button"
              className="quiet"
              disabled={drafts.length === 1}
              onClick={() => onChange(drafts.toSpliced(i, 1))}
            >
              Remove
            </button>
          )}
        </fieldset>
      ))}
      <p className="buttons">
        <button type="button" onClick={add}>
          Add a batch
        </button>
        <span className="muted small">Sizes are cumulative.{!endsAt100 && " A last batch of 100% will be added."}</span>
      </p>
    </div>
  );
}
