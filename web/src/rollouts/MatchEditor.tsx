import type { HeaderMatchInput, HeaderMatchType, RequestMatchInput } from "../generated/graphql";
import { isRepeatedClick } from "../parts/Confirm";

/** The API's limit, both on a batch's matches and on the headers of each. */
const maxItems = 4;
const emptyHeader: HeaderMatchInput = { name: "", value: "" };

/** Returns the attributes that tie an input to the faults of its field. */
export type Marker = (field: string) => React.AriaAttributes;

/** Edits the sets of headers that send a request to the new revision, whatever the weight. */
export function MatchEditor(props: {
  match: RequestMatchInput[];
  mark: Marker;
  onChange: (match: RequestMatchInput[]) => void;
}): React.JSX.Element {
  const { match, mark, onChange } = props;
  function setHeaders(i: number, headers: HeaderMatchInput[]): void {
    onChange(headers.length > 0 ? match.with(i, { headers }) : match.toSpliced(i, 1));
  }
  return (
    <div className="matches">
      {match.map(({ headers }, i) => (
        <div key={i} role="group" aria-label={`Match ${i + 1}`} className="match">
          <p className="muted small">{i === 0 ? "Also send requests with" : "Or with"} all of these headers:</p>
          {headers.map((header, j) => (
            <Header
              key={j}
              header={header}
              mark={(field) => mark(`match[${i}].headers[${j}].${field}`)}
              onChange={(edit) => setHeaders(i, headers.with(j, { ...header, ...edit }))}
              onRemove={() => setHeaders(i, headers.toSpliced(j, 1))}
            />
          ))}
          {headers.length < maxItems && (
            <button type="button" onClick={() => setHeaders(i, [...headers, emptyHeader])}>
              Add a header
            </button>
          )}
        </div>
      ))}
      {match.length < maxItems && (
        <button type="button" onClick={() => onChange([...match, { headers: [emptyHeader] }])}>
          Add a match
        </button>
      )}
    </div>
  );
}

function Header(props: {
  header: HeaderMatchInput;
  mark: Marker;
  onChange: (edit: Partial<HeaderMatchInput>) => void;
  onRemove: () => void;
}): React.JSX.Element {
  const { header, mark, onChange, onRemove } = props;
  return (
    <div className="inputs">
      <label>
        Header
        <input
          value={header.name}
          autoCapitalize="none"
          {...mark("name")}
          onChange={(event) => onChange({ name: event.target.value })}
        />
      </label>
      <label>
        Comparison
        <select
          value={header.type ?? "Exact"}
          onChange={(event) => onChange({ type: event.target.value as HeaderMatchType })}
        >
          <option value="Exact">equals</option>
          <option value="RegularExpression">fits regex</option>
        </select>
      </label>
      <label>
        Value
        <input
          value={header.value}
          autoCapitalize="none"
          {...mark("value")}
          onChange={(event) => onChange({ value: event.target.value })}
        />
      </label>
      <button type="button" className="quiet" onClick={(event) => isRepeatedClick(event) || onRemove()}>
        Drop header
      </button>
    </div>
  );
}
