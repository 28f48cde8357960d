import { useMutation } from "@tanstack/react-query";
import { useEffect, useMemo, useRef, useState } from "react";
import { useLocation } from "wouter";
import { ApiError } from "../api/request";
import { useDraft } from "../parts/draft";
import { ErrorNotice } from "../parts/Page";
import "../styles/objects.css";
import { useWhyOff } from "./Actions";
import { isSame, merge } from "./difference";
import { hasPlaceFor } from "./form";
import { Identity } from "./Identity";
import type { EditableKind, Ref } from "./kind";
import { Preview, TheirEdit } from "./Outcome";
import { ChangedMeanwhile, type Edit, preview, save } from "./save";
import { type Spec, withValue } from "./spec";
import { SpecForm } from "./SpecForm";
import { parseSpec, toYaml } from "./yaml";
import { YamlCard } from "./YamlCard";

interface Draft extends Ref {
  /** The spec as YAML. The form reads and writes this same text. */
  text: string;
  /** The stored spec that the draft began from. A new object has none. */
  base?: Spec;
}

function whyIncomplete({ namespace, name, base }: Draft, spec?: object): string | undefined {
  if (!spec) return "Mend the YAML first.";
  if (!namespace || !name) return "Choose a namespace and a name first.";
  return isSame(base, spec) ? "Change something first." : undefined;
}

function useLastDefined<T>(value?: T): T | undefined {
  const [last, setLast] = useState(value);
  if (value !== undefined && value !== last) setLast(value);
  return value ?? last;
}

/** Edits one spec in two views, a form and YAML. It saves only what has been previewed. */
export function Editor({ kind, initial }: { kind: EditableKind; initial: Draft }): React.JSX.Element {
  const [, navigate] = useLocation();
  const form = useRef<HTMLFormElement>(null);
  const { draft, restored, change, reset } = useDraft(location.pathname + location.search, initial);
  const parsed = useMemo(() => parseSpec(draft.text), [draft.text]);
  const { spec } = parsed;
  const shown = useLastDefined(spec) ?? {};
  const sections = kind.sections(shown, draft);

  const previewing = useMutation({ mutationFn: (edit: Edit) => preview(kind, edit) });
  const saving = useMutation({ mutationFn: (edit: Edit) => save(kind, edit, previewing.data?.effects ?? []) });
  const error = saving.error ?? previewing.error;
  const errors = error instanceof ApiError ? error.fields : [];
  const placeless = errors.filter(({ path }) => !["name", "namespace"].includes(path) && !hasPlaceFor(path, sections));
  useEffect(() => {
    if (error) form.current?.querySelector<HTMLElement>("[aria-invalid=true]")?.focus();
  }, [error]);

  const off = useWhyOff(draft.namespace, kind.role);
  const obstacle = draft.namespace ? (off ?? whyIncomplete(draft, spec)) : whyIncomplete(draft, spec);

  /** A preview and its errors are about one draft, so they end with it. */
  function forgetOutcome(): void {
    previewing.reset();
    saving.reset();
  }

  function edit(part: Partial<Draft>): void {
    forgetOutcome();
    change(part);
  }

  function startOver(from: Draft): void {
    forgetOutcome();
    reset(from);
  }

  function leave(path: string): void {
    reset(draft);
    navigate(path);
  }

  function onSubmit(event: React.SyntheticEvent): void {
    event.preventDefault();
    if (!spec || obstacle || saving.isPending) return;
    saving.reset();
    previewing.mutate({ namespace: draft.namespace, name: draft.name, base: draft.base, spec });
  }

  return (
    <form ref={form} className="spec-editor" aria-label={`Edit the ${kind.noun}`} onSubmit={onSubmit}>
      {restored && (
        <div className="notice warn heading">
          <p>This is your unsaved draft from earlier in this tab.</p>
          <button type="button" onClick={() => startOver(initial)}>
            Discard the draft
          </button>
        </div>
      )}
      <fieldset className="pair" disabled={saving.isPending}>
        <div className="stack">
          {!draft.base && <Identity value={draft} errors={errors} onChange={edit} />}
          {/* While the YAML has a fault the form stays, turned off, so that the page does not jump. */}
          <fieldset className="stack" disabled={!spec}>
            <SpecForm
              sections={sections}
              spec={shown}
              errors={errors}
              onChange={(path, value) => edit({ text: toYaml(withValue(shown, path, value)) })}
            />
          </fieldset>
        </div>
        <YamlCard
          text={draft.text}
          parsed={parsed}
          hint={kind.yamlHint}
          errors={placeless}
          onChange={(text) => edit({ text })}
        />
      </fieldset>
      <div className="buttons">
        <button className="primary" disabled={Boolean(obstacle)}>
          Preview
        </button>
        <button type="button" onClick={() => leave(draft.base ? kind.pathOf(draft) : kind.listPath)}>
          Cancel
        </button>
        <span className="muted small">{previewing.isPending ? "Asking the server…" : obstacle}</span>
      </div>
      <ErrorNotice error={error} />
      {error instanceof ChangedMeanwhile && (
        <TheirEdit
          base={draft.base}
          theirs={error.theirs}
          onMerge={() => edit({ base: error.theirs, text: toYaml(merge(draft.base, spec, error.theirs)) })}
          onDiscard={() => startOver({ ...draft, base: error.theirs, text: toYaml(error.theirs) })}
        />
      )}
      {previewing.isSuccess && !(error instanceof ChangedMeanwhile) && (
        <Preview
          edit={previewing.variables}
          effects={previewing.data.effects}
          disabled={Boolean(off) || saving.isPending}
          onSave={() => saving.mutate(previewing.variables, { onSuccess: () => leave(kind.pathOf(draft)) })}
        />
      )}
    </form>
  );
}
