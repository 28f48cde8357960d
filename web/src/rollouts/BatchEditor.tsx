import { count } from "../parts/Marks";
import { type Draft, draft, preview } from "./plan";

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
  const pods = preview(drafts, size);
  const change = (i: number, edit: Partial<Draft>): void => onChange(drafts.with(i, { ...drafts[i]!, ...edit }));
  const endsWhole = drafts.at(-1)?.size.replaceAll(" ", "") === "100%";
  function add(): void {
    const at = endsWhole ? Math.max(locked, drafts.length - 1) : drafts.length;
    const before = Number(pods[at - 1]) || 0;
    onChange(drafts.toSpliced(at, 0, draft(`${Math.ceil((50 * (before + size)) / Math.max(size, 1)) || 50}%`)));
  }
  return (
    <div className="editor">
      {drafts.map((batch, i) => (
        <fieldset key={batch.id} disabled={i < locked} aria-label={`Batch ${i}`}>
          <strong>Batch {i}</strong>
          <label>Size<input value={batch.size} aria-invalid={typeof pods[i] === "string"} onChange={(event) => change(i, { size: event.target.value })} /></label>
          <label>Bake (s)<input value={batch.bake} inputMode="numeric" placeholder="0" onChange={(event) => change(i, { bake: event.target.value })} /></label>
          <label className="check"><input type="checkbox" checked={batch.pause} onChange={(event) => change(i, { pause: event.target.checked })} />Approval</label>
          <output className={typeof pods[i] === "string" ? "wrong" : undefined}>
            {typeof pods[i] === "number" ? `${pods[i]} of ${count(size, unit)}` : pods[i]}
            {batch.checks.length > 0 && `, ${count(batch.checks.length, "check")}`}
          </output>
          {i < locked ? <span className="muted">Started</span> : (
            <button type="button" className="quiet" disabled={drafts.length === 1} onClick={() => onChange(drafts.toSpliced(i, 1))}>Remove</button>
          )}
        </fieldset>
      ))}
      <p className="buttons">
        <button type="button" onClick={add}>Add a batch</button>
        <span className="muted small">Sizes are cumulative.{endsWhole || " A last batch of 100% will be added."}</span>
      </p>
    </div>
  );
}
