import { type ReactNode, useRef } from "react";
import type { FieldError } from "../api/request";
import { isRepeatedClick } from "../parts/Confirm";
import { Card } from "../parts/Page";
import { type Field, isAbout, type List, type Section } from "./form";
import { Input } from "./Inputs";
import { formatPath, type Path, type Spec, valueAt } from "./spec";

interface Editing {
  spec: Spec;
  errors: FieldError[];
  /** Sets one value, or with undefined removes it. */
  onChange: (path: Path, value: unknown) => void;
}

/** Shows the common fields of a spec. Each control changes only its own path, so all the rest stays as it is. */
export function SpecForm({ sections, ...editing }: Editing & { sections: Section[] }): ReactNode {
  return sections.map(({ title, about, fields, list }) => (
    <Card key={title} title={title}>
      {about && <p className="muted small">{about}</p>}
      {fields && <Fields fields={fields} {...editing} />}
      {list && <Items list={list} {...editing} />}
    </Card>
  ));
}

function Fields({ fields, spec, errors, onChange }: Editing & { fields: Field[] }): React.JSX.Element {
  return (
    <div className="fields">
      {fields.map((field) => (
        <Input
          key={formatPath(field.path)}
          field={field}
          value={valueAt(spec, field.path)}
          errors={errors.filter(({ path }) => isAbout(path, field)).map(({ message }) => message)}
          onChange={(value) => onChange(field.path, value)}
        />
      ))}
    </div>
  );
}

function Items({ list, ...editing }: Editing & { list: List }): React.JSX.Element {
  const addButton = useRef<HTMLButtonElement>(null);
  const errors = editing.errors.filter(({ path }) => path === formatPath(list.path));

  function remove(event: React.MouseEvent, index: number): void {
    // The next item's button takes the place of this one.
    if (isRepeatedClick(event)) return;
    editing.onChange([...list.path, index], undefined);
    addButton.current?.focus({ preventScroll: true });
  }

  return (
    <>
      {list.items.map((fields, i) => (
        <div key={i} role="group" aria-label={`${list.noun} ${i + 1}`} className="item">
          <div className="heading">
            <h3>
              {list.noun} {i + 1}
            </h3>
            <button type="button" className="quiet" onClick={(event) => remove(event, i)}>
              Remove
            </button>
          </div>
          <Fields fields={fields} {...editing} />
        </div>
      ))}
      {errors.map(({ message }, i) => (
        <p key={i} className="wrong small">
          {message}
        </p>
      ))}
      <div className="buttons">
        <button
          ref={addButton}
          type="button"
          onClick={() => editing.onChange([...list.path, list.items.length], list.blank)}
        >
          {list.addLabel}
        </button>
      </div>
    </>
  );
}
