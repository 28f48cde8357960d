import { useState } from "react";
import { useSearch, useSearchParams } from "wouter";
import { ApiError } from "../api/request";
import type { HistoryQueryVariables } from "../generated/graphql";

const textFilters = [
  { name: "namespace", label: "Namespace", example: "" },
  { name: "target", label: "Target", example: "[kind/]name" },
  { name: "actor", label: "Actor", example: "" },
  { name: "label", label: "Label", example: "key[=value]" },
  { name: "since", label: "Since", example: "7d, or a date" },
  { name: "until", label: "Until", example: "12h, or a date" },
] as const;

const byPeople = ["create", "approve", "pause", "resume", "promote", "retry", "abort", "resize", "delete"];
const byTidegate = ["start", "wait", "freeze", "fail", "rollback", "finish"];

/** Turns the address's parameters, which have the names of the REST API's, into the query's variables. */
export function variablesOf(search: string): Omit<HistoryQueryVariables, "first" | "after"> {
  const parameters = new URLSearchParams(search);
  const texts = textFilters.map(({ name }) => [name, parameters.get(name)?.trim() || undefined] as const);
  return {
    ...Object.fromEntries(texts),
    action: parameters.get("action")?.split(",").filter(Boolean),
    overridesOnly: parameters.get("overridesOnly") === "true",
  };
}

/** The filters go into the address when the form is sent, since half of a date would only be an error. */
export function HistoryFilters({ error }: { error?: Error }): React.JSX.Element {
  const search = useSearch();
  const [parameters, setParameters] = useSearchParams();
  const [edited, setEdited] = useState<{ search: string; values: Record<string, string> }>();
  // Going back, or following a link, drops what was typed for another address.
  if (edited && edited.search !== search) setEdited(undefined);
  const values = edited?.values ?? Object.fromEntries(parameters);
  const set = (name: string, value: string): void => setEdited({ search, values: { ...values, [name]: value } });
  const invalid = error instanceof ApiError ? error.fields.map(({ path }) => path) : [];

  function onSubmit(event: React.FormEvent): void {
    event.preventDefault();
    setParameters(new URLSearchParams(Object.entries(values).filter(([, value]) => value)));
  }

  return (
    <form role="search" aria-label="History" className="card history-filters" onSubmit={onSubmit}>
      {textFilters.map(({ name, label, example }) => (
        <label key={name}>
          {label}
          <input
            value={values[name] ?? ""}
            placeholder={example}
            aria-invalid={invalid.includes(name)}
            onChange={(event) => set(name, event.target.value)}
          />
        </label>
      ))}
      <ActionChoice value={values.action ?? ""} onChange={(value) => set("action", value)} />
      <label className="check">
        <input
          type="checkbox"
          checked={values.overridesOnly === "true"}
          onChange={(event) => set("overridesOnly", event.target.checked ? "true" : "")}
        />
        Overrides only
      </label>
      <div className="buttons">
        <button className="primary">Search</button>
        <button
          type="button"
          onClick={() => {
            setEdited(undefined);
            setParameters(new URLSearchParams());
          }}
        >
          Clear
        </button>
      </div>
    </form>
  );
}

function ActionChoice({ value, onChange }: { value: string; onChange: (value: string) => void }): React.JSX.Element {
  const allByPeople = byPeople.join(",");
  const isListed = ["", allByPeople, ...byPeople, ...byTidegate].includes(value);
  const optionsOf = (actions: string[]): React.JSX.Element[] =>
    actions.map((name) => <option key={name}>{name}</option>);
  return (
    <label>
      Action
      <select value={value} onChange={(event) => onChange(event.target.value)}>
        <option value="">Any</option>
        <option value={allByPeople}>Any by people</option>
        {!isListed && <option>{value}</option>}
        <optgroup label="By people">{optionsOf(byPeople)}</optgroup>
        <optgroup label="By Tidegate">{optionsOf(byTidegate)}</optgroup>
      </select>
    </label>
  );
}
