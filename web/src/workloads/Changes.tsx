import { graphql } from "../generated";
import type { ChangeFragment } from "../generated/graphql";
import "../styles/changes.css";

graphql(`
  fragment Change on FieldChange {
    path
    action
    from
    to
  }
`);

/** The server leaves out both values for anyone but an admin, because they may be env values. */
function isHidden({ path, from, to }: ChangeFragment): boolean {
  // The previews show images by themselves.
  return from == null && to == null && !path.endsWith("].image");
}

/** Shows the fields that a dry run would change, each with its value before and after. */
export function Changes({ changes }: { changes: ChangeFragment[] }): React.JSX.Element {
  if (changes.length === 0) return <p className="muted">No field would change.</p>;
  return (
    <>
      <ul className="changes" aria-label="Changes">
        {changes.map((change) => (
          <li key={change.path}>
            <p>
              <span className="muted small">{change.action}</span> <Path path={change.path} />
            </p>
            {change.from != null && <Value side="before" text={change.from} />}
            {change.to != null && <Value side="after" text={change.to} />}
          </li>
        ))}
      </ul>
      {changes.some(isHidden) && (
        <p className="muted small">The values are hidden: only an admin sees them, since they may be secret.</p>
      )}
    </>
  );
}

/** A long path wraps between its steps. */
function Path({ path }: { path: string }): React.JSX.Element {
  const steps = path.split(/(?=[.[])/);
  return <code>{steps.flatMap((step, i) => [<wbr key={i} />, step])}</code>;
}

const sides = {
  before: { tone: "bad", sign: "−", label: "Before:" },
  after: { tone: "good", sign: "+", label: "After:" },
};

function Value({ side, text }: { side: keyof typeof sides; text: string }): React.JSX.Element {
  const { tone, sign, label } = sides[side];
  return (
    <p className={`value ${tone}`}>
      <span role="img" aria-label={label}>
        {sign}
      </span>
      {text ? <code>{text}</code> : <em>empty</em>}
    </p>
  );
}
