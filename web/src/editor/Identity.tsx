import { useNamespaces } from "../api/namespaces";
import type { FieldError } from "../api/request";
import { Card, ErrorNotice } from "../parts/Page";
import { Labelled } from "./Inputs";
import type { Ref } from "./kind";

/** Asks where a new object goes, and what it is called. */
export function Identity(props: {
  value: Ref;
  errors: FieldError[];
  onChange: (part: Partial<Ref>) => void;
}): React.JSX.Element {
  const { value, errors, onChange } = props;
  const { data = [], error } = useNamespaces();
  const namespaces = [...new Set([...data, value.namespace])].filter(Boolean);
  const errorsAt = (field: string): string[] => errors.filter(({ path }) => path === field).map((e) => e.message);
  return (
    <Card title="Identity">
      <div className="fields">
        <Labelled label="Namespace" errors={errorsAt("namespace")}>
          {(marks) => (
            <select
              value={value.namespace}
              onChange={(event) => onChange({ namespace: event.target.value })}
              {...marks}
            >
              <option value="">Choose…</option>
              {namespaces.map((name) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          )}
        </Labelled>
        <Labelled label="Name" errors={errorsAt("name")}>
          {(marks) => (
            <input
              value={value.name}
              spellCheck={false}
              autoCapitalize="none"
              autoComplete="off"
              onChange={(event) => onChange({ name: event.target.value.trim() })}
              {...marks}
            />
          )}
        </Labelled>
      </div>
      <ErrorNotice error={error} />
    </Card>
  );
}
