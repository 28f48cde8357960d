import { createContext, type ReactNode, useContext, useId } from "react";
import type { FieldError } from "../api/request";
import "../styles/start.css";

/** What is wrong with the form's fields, by their paths in the request. */
export const FormFaults = createContext<FieldError[]>([]);

/** Returns what is wrong at those paths, or else "". */
export function useFault(paths: string[]): string {
  const faults = useContext(FormFaults).filter(({ path }) => paths.includes(path));
  return faults.map(({ message }) => message).join("; ");
}

interface Props {
  label: string;
  /** The paths in the request whose faults are shown here. */
  paths: string[];
  value: string;
  hint?: string;
  wide?: boolean;
  onChange: (value: string) => void;
}

type ControlProps = Pick<React.ComponentProps<"input">, "aria-invalid" | "aria-describedby"> & {
  value: string;
  onChange: (event: { target: { value: string } }) => void;
};

function Field(props: Props & { control: (props: ControlProps) => ReactNode }): React.JSX.Element {
  const { label, paths, value, hint, wide, onChange, control } = props;
  const noteId = useId();
  const fault = useFault(paths);
  const note = fault || hint;
  return (
    <div className={wide ? "entry wide" : "entry"}>
      <label>
        {label}
        {control({
          value,
          "aria-invalid": Boolean(fault),
          "aria-describedby": note && noteId,
          onChange: (event) => onChange(event.target.value),
        })}
      </label>
      {note && (
        <p id={noteId} className={fault ? "wrong small" : "muted small"}>
          {note}
        </p>
      )}
    </div>
  );
}

export function TextField({ placeholder, ...field }: Props & { placeholder?: string }): React.JSX.Element {
  return (
    <Field
      {...field}
      control={(props) => <input {...props} placeholder={placeholder} spellCheck={false} autoCapitalize="none" />}
    />
  );
}

/** The children are the options. */
export function SelectField({ children, ...field }: Props & { children: ReactNode }): React.JSX.Element {
  return <Field {...field} control={(props) => <select {...props}>{children}</select>} />;
}

export function Checkbox(props: {
  checked: boolean;
  onChange: (checked: boolean) => void;
  children: ReactNode;
}): React.JSX.Element {
  return (
    <label className="check wide">
      <input type="checkbox" checked={props.checked} onChange={(event) => props.onChange(event.target.checked)} />
      {props.children}
    </label>
  );
}

/** Chooses one of a few options, which are given with their labels. */
export function Segments<T extends string>(props: {
  label: string;
  options: Record<T, string>;
  value: T;
  onChange: (value: T) => void;
}): React.JSX.Element {
  return (
    <div className="segments" role="group" aria-label={props.label}>
      {(Object.keys(props.options) as T[]).map((option) => (
        <button
          key={option}
          type="button"
          aria-pressed={option === props.value}
          onClick={() => option === props.value || props.onChange(option)}
        >
          {props.options[option]}
        </button>
      ))}
    </div>
  );
}
