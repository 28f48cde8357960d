import { useId, useRef } from "react";
import { isRepeatedClick } from "../parts/Confirm";
import { plural } from "../parts/format";
import "../styles/batches.css";
import { type Marker, MatchEditor } from "./MatchEditor";
import { type Draft, draft, type Fault, resolve, serverFaults, shareOf, typingFaults } from "./plan";

interface Props {
  drafts: Draft[];
  /** The target's size, and what that counts. A policy's plan has no target. */
  size?: number;
  unit?: string;
  /** The names of a group's members. */
  members?: string[];
  /** Whether the batches may have weights and matches. */
  traffic?: boolean;
  /** How many batches at the start cannot be changed. */
  locked?: number;
  /** The server's refusal of these drafts, and where the request has them. */
  error?: Error | null;
  path?: string;
  onChange: (drafts: Draft[]) => void;
}

const isAll = (size: string): boolean => size.replaceAll(" ", "") === "100%";

function isComplete(drafts: Draft[], members?: string[]): boolean {
  if (members) return members.every((member) => drafts.some((batch) => isAll(shareOf(batch, member))));
  const last = drafts.at(-1);
  return last !== undefined && isAll(last.size) && ["", "100"].includes(last.weight.trim());
}

/** Returns the size halfway between the batches before and the whole target. */
function halfway(before: Draft[], size: number): string {
  const sizes = before.map((batch) => batch.size);
  const replicas = resolve(sizes, size).at(-1)?.replicas ?? 0;
  return `${Math.ceil((50 * (replicas + size)) / size)}%`;
}

export function BatchEditor(props: Props): React.JSX.Element {
  const { drafts, size, unit = "pod", members, traffic, locked = 0, error, path = "batches", onChange } = props;
  const editor = useRef<HTMLDivElement>(null);
  const sizes = drafts.map((batch) => batch.size);
  const resolved = resolve(sizes, size ?? 0);
  const complete = isComplete(drafts, members);
  // The server also judges the last batch that it adds, which has no place here.
  const hasPlace = ({ field }: Fault): boolean => drafts.some((_, i) => field.startsWith(`[${i}]`));
  const planFaults = serverFaults(error, path).filter((fault) => !hasPlace(fault));

  function add(): void {
    const at = complete ? Math.max(locked, drafts.length - 1) : drafts.length;
    const added = members ? draft("", { shares: {} }) : draft(halfway(drafts.slice(0, at), size || 100));
    onChange(drafts.toSpliced(at, 0, added));
  }

  function remove(i: number): void {
    onChange(drafts.toSpliced(i, 1));
    // The button goes, and the keyboard would lose its place.
    editor.current?.focus({ preventScroll: true });
  }

  function describeSize(i: number): string | undefined {
    const replicas = resolved[i]?.replicas;
    return size === undefined || replicas === undefined ? undefined : `${replicas} of ${plural(size, unit)}`;
  }

  return (
    <div className="batches" ref={editor} tabIndex={-1}>
      {drafts.map((batch, i) => (
        <Batch
          key={batch.id}
          batch={batch}
          title={`Batch ${i + 1}`}
          sizeInWords={describeSize(i)}
          members={members}
          traffic={traffic}
          locked={i < locked}
          faults={[...typingFaults(drafts, i), ...serverFaults(error, `${path}[${i}]`)]}
          onChange={(edit) => onChange(drafts.with(i, { ...batch, ...edit }))}
          onRemove={drafts.length > 1 ? () => remove(i) : undefined}
        />
      ))}
      <Faults faults={planFaults} />
      <p className="buttons">
        <button type="button" onClick={add}>
          Add a batch
        </button>
        <span className="muted small">
          Sizes are cumulative.{members && " A member without a size stays where it is."}
          {!complete && " A last batch of 100% will be added."}
        </span>
      </p>
    </div>
  );
}

function Batch(props: {
  batch: Draft;
  title: string;
  sizeInWords?: string;
  members?: string[];
  traffic?: boolean;
  locked: boolean;
  faults: Fault[];
  onChange: (edit: Partial<Draft>) => void;
  onRemove?: () => void;
}): React.JSX.Element {
  const { batch, title, members, locked, faults, onChange, onRemove } = props;
  const faultsId = useId();
  const mark: Marker = (field) =>
    faults.some((fault) => fault.field === field) ? { "aria-invalid": true, "aria-describedby": faultsId } : {};
  // A weight that is left over from a plan with traffic must stay in sight, or it could not be taken out.
  const traffic = props.traffic || batch.weight !== "" || batch.match.length > 0;
  const facts = [
    props.sizeInWords,
    ...batch.nodeSelector.map(({ key, value }) => `${key}=${value} first`),
    ...batch.checks.map(({ name }) => `check ${name}`),
  ];
  return (
    <fieldset disabled={locked} aria-label={title}>
      <div className="title">
        <strong>{title}</strong>
        <span className="muted small">{facts.filter(Boolean).join(", ")}</span>
        {locked ? (
          <span className="muted small">Started</span>
        ) : (
          <button
            type="button"
            className="quiet"
            disabled={!onRemove}
            onClick={(event) => isRepeatedClick(event) || onRemove?.()}
          >
            Remove
          </button>
        )}
      </div>
      <div className="inputs">
        {members?.map((member) => (
          <Input
            key={member}
            label={`Size of ${member}`}
            value={shareOf(batch, member)}
            {...mark(`members[${member}]`)}
            onChange={(size) => onChange({ shares: { ...batch.shares, [member]: size } })}
          />
        )) ?? <Input label="Size" value={batch.size} {...mark("replicas")} onChange={(size) => onChange({ size })} />}
        {traffic && (
          <Input
            label="Weight (%)"
            value={batch.weight}
            inputMode="numeric"
            placeholder="as pods"
            {...mark("weight")}
            onChange={(weight) => onChange({ weight })}
          />
        )}
        <Input
          label="Bake (s)"
          value={batch.bake}
          inputMode="numeric"
          placeholder="0"
          {...mark("bakeSeconds")}
          onChange={(bake) => onChange({ bake })}
        />
        <label className="check">
          <input
            type="checkbox"
            checked={batch.pause}
            {...mark("pause")}
            onChange={(event) => onChange({ pause: event.target.checked })}
          />
          Approval
        </label>
      </div>
      {traffic && <MatchEditor match={batch.match} mark={mark} onChange={(match) => onChange({ match })} />}
      <Faults id={faultsId} faults={faults} />
    </fieldset>
  );
}

function Input({
  label,
  onChange,
  ...attributes
}: Omit<React.ComponentProps<"input">, "onChange"> & {
  label: string;
  onChange: (value: string) => void;
}): React.JSX.Element {
  return (
    <label>
      {label}
      <input {...attributes} onChange={(event) => onChange(event.target.value)} />
    </label>
  );
}

function Faults({ id, faults }: { id?: string; faults: Fault[] }): React.ReactNode {
  if (faults.length === 0) return null;
  return (
    <div id={id} role="alert" className="wrong small">
      {faults.map(({ field, message }, i) => (
        <p key={i}>
          {/* No input is marked for a check or a selector, so the text must say which is meant. */}
          {/^(checks|nodeSelector)/.test(field) && `${field}: `}
          {message}
        </p>
      ))}
    </div>
  );
}
