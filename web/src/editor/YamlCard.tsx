import { useId } from "react";
import type { FieldError } from "../api/request";
import { Card } from "../parts/Page";
import { parsePath } from "./spec";
import type { Parsed } from "./yaml";

export function YamlCard(props: {
  text: string;
  parsed: Parsed;
  hint: string;
  /** The server's errors that the form has no field for. */
  errors: FieldError[];
  onChange: (text: string) => void;
}): React.JSX.Element {
  const { text, parsed, hint, errors, onChange } = props;
  const id = useId();
  return (
    <div className="yaml">
      <Card title="YAML">
        <p className="muted small">This is the whole spec, which the form edits too. {hint} Comments are not kept.</p>
        <textarea
          aria-label="Spec as YAML"
          aria-invalid={Boolean(parsed.fault) || errors.length > 0}
          aria-describedby={id}
          value={text}
          wrap="off"
          spellCheck={false}
          autoCapitalize="none"
          autoComplete="off"
          onChange={(event) => onChange(event.target.value)}
        />
        <div id={id} role="status" className="wrong small">
          {parsed.fault}
          {errors.map(({ path, message }, i) => {
            const line = parsed.lineOf(parsePath(path));
            return (
              <p key={i}>
                {line && `Line ${line}, `}
                <code>{path}</code>: {message}
              </p>
            );
          })}
        </div>
      </Card>
    </div>
  );
}
