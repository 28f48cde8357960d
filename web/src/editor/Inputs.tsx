import { type ReactNode, useEffect, useId, useRef, useState } from "react";
import type { ChoiceField, Field, TextField } from "./form";

/** What ties a control to its hint and its errors. */
interface Marks {
  "aria-invalid": boolean;
  "aria-describedby": string;
}

/** Surrounds a control with its label, its hint and the server's errors. */
export function Labelled(props: {
  label: string;
  hint?: string;
  errors: string[];
  wide?: boolean;
  isCheckbox?: boolean;
  children: (marks: Marks) => ReactNode;
}): React.JSX.Element {
  const id = useId();
  const control = props.children({ "aria-invalid": props.errors.length > 0, "aria-describedby": id });
  return (
    <div className={props.wide ? "field wide" : "field"}>
      {props.isCheckbox ? (
        <label className="check">
          {control}
          {props.label}
        </label>
      ) : (
        <label>
          {props.label}
          {control}
        </label>
      )}
      <div id={id} className="small">
        {props.errors.map((error, i) => (
          <p key={i} className="wrong">
            {error}
          </p>
        ))}
        {props.hint && <p className="muted">{props.hint}</p>}
      </div>
    </div>
  );
}

interface InputProps<F> {
  field: F;
  value: unknown;
  onChange: (value: unknown) => void;
}

export function Input({ errors, ...props }: InputProps<Field> & { errors: string[] }): React.JSX.Element {
  const { field, value, onChange } = props;
  if ("format" in field) return <TextInput {...props} field={field} errors={errors} />;
  const control = (marks: Marks): ReactNode => {
    if ("choices" in field) return <Choice {...props} field={field} marks={marks} />;
    return (
      <input
        type="checkbox"
        checked={Boolean(value)}
        onChange={(event) => onChange(event.target.checked ? field.whenChecked : undefined)}
        {...marks}
      />
    );
  };
  return (
    <Labelled
      label={field.label}
      hint={field.hint}
      wide={field.wide}
      errors={errors}
      isCheckbox={"whenChecked" in field}
    >
      {control}
    </Labelled>
  );
}

function TextInput({
  field,
  value,
  onChange,
  errors,
}: InputProps<TextField> & { errors: string[] }): React.JSX.Element {
  const parse = (text: string): unknown => (text.trim() ? field.format.parse(text.trim()) : undefined);
  const show = (value: unknown): string => (value == null ? "" : field.format.show(value));
  // What was typed stays for as long as it means the spec's value. Otherwise a trailing comma would vanish at once.
  const [typed, setTyped] = useState("");
  const isCurrent = show(parse(typed)) === show(value);
  const fault = isCurrent ? field.format.check?.(typed) : undefined;
  // The browser does not submit a form that has such a fault.
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => input.current?.setCustomValidity(fault ?? ""), [fault]);
  return (
    <Labelled label={field.label} hint={field.hint} wide={field.wide} errors={fault ? [fault] : errors}>
      {(marks) => (
        <input
          ref={input}
          value={isCurrent ? typed : show(value)}
          placeholder={field.placeholder}
          spellCheck={false}
          autoCapitalize="none"
          autoComplete="off"
          onChange={(event) => {
            setTyped(event.target.value);
            onChange(parse(event.target.value));
          }}
          {...marks}
        />
      )}
    </Labelled>
  );
}

function Choice({ field, value, onChange, marks }: InputProps<ChoiceField> & { marks: Marks }): React.JSX.Element {
  const isKnown = field.choices.some(([, choice]) => choice === value);
  const ownLabel = typeof value === "string" ? value : (JSON.stringify(value) ?? "Choose…");
  const choices = isKnown ? field.choices : [...field.choices, [ownLabel, value] as const];
  return (
    <select
      value={choices.findIndex(([, choice]) => choice === value)}
      onChange={(event) => onChange(choices[Number(event.target.value)]?.[1])}
      {...marks}
    >
      {choices.map(([label], i) => (
        <option key={i} value={i}>
          {label}
        </option>
      ))}
    </select>
  );
}
