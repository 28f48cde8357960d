import { useContext, useRef } from "react";
import { ApiError } from "../api/request";
import type { FailurePolicy, LabelInput } from "../generated/graphql";
import { isRepeatedClick } from "../parts/Confirm";
import { Card } from "../parts/Page";
import { BatchEditor } from "../rollouts/BatchEditor";
import type { CommonEntries, Editing } from "./common";
import { FormFaults, SelectField, TextField, useFault } from "./Field";

export const failureWords: Record<FailurePolicy, string> = { Pause: "Pause", Rollback: "Roll back" };

/** The editor of batches, with the form's faults. */
export function Batches(props: React.ComponentProps<typeof BatchEditor>): React.JSX.Element {
  const fields = useContext(FormFaults);
  return <BatchEditor {...props} error={new ApiError("INVALID", "the batches are refused", { fields })} />;
}

/** The fallback says what an empty field comes to. */
export function FailureFields(props: Editing<CommonEntries> & { fallback: string }): React.JSX.Element {
  const { entries, edit, fallback } = props;
  return (
    <>
      <SelectField
        label="If a batch fails"
        paths={["onFailure"]}
        value={entries.onFailure}
        hint="Unless a policy says otherwise, it pauses."
        onChange={(onFailure) => edit({ onFailure: onFailure as FailurePolicy })}
      >
        <option value="">{fallback}</option>
        {Object.entries(failureWords).map(([value, words]) => (
          <option key={value} value={value}>
            {words}
          </option>
        ))}
      </SelectField>
      <TextField
        label="Deadline (s)"
        paths={["progressDeadlineSeconds"]}
        value={entries.deadline}
        placeholder={fallback}
        hint="How long a batch may go without progress. The default is 600."
        onChange={(deadline) => edit({ deadline })}
      />
    </>
  );
}

export function RecordCard({ entries, edit }: Editing<CommonEntries>): React.JSX.Element {
  const { labels } = entries;
  const fault = useFault(["labels"]);
  const addButton = useRef<HTMLButtonElement>(null);

  function remove(i: number): void {
    edit({ labels: labels.toSpliced(i, 1) });
    // The row's own button goes, and the keyboard would lose its place.
    addButton.current?.focus();
  }

  return (
    <Card title="For the history">
      <div className="fields">
        <TextField
          label="Reason (optional)"
          paths={["reason"]}
          value={entries.reason}
          onChange={(reason) => edit({ reason })}
        />
        <TextField label="Name (optional)" paths={["name"]} value={entries.name} onChange={(name) => edit({ name })} />
      </div>
      {labels.map((label, i) => (
        <LabelRow
          key={i}
          number={i + 1}
          label={label}
          onChange={(change) => edit({ labels: labels.with(i, { ...label, ...change }) })}
          onRemove={() => remove(i)}
        />
      ))}
      {fault && <p className="wrong small">{fault}</p>}
      <p className="buttons">
        <button type="button" ref={addButton} onClick={() => edit({ labels: [...labels, { key: "", value: "" }] })}>
          Add a label
        </button>
        <span className="muted small">Such as a ticket or a commit, which the history can be searched by.</span>
      </p>
    </Card>
  );
}

function LabelRow(props: {
  number: number;
  label: LabelInput;
  onChange: (change: Partial<LabelInput>) => void;
  onRemove: () => void;
}): React.JSX.Element {
  const { number, label, onChange, onRemove } = props;
  return (
    <div className="label-row" role="group" aria-label={`Label ${number}`}>
      <TextField label="Key" paths={[]} value={label.key} onChange={(key) => onChange({ key })} />
      <TextField
        label="Value"
        paths={[`labels[${label.key.trim()}]`]}
        value={label.value}
        onChange={(value) => onChange({ value })}
      />
      <button type="button" className="quiet" onClick={(event) => isRepeatedClick(event) || onRemove()}>
        Remove
      </button>
    </div>
  );
}
