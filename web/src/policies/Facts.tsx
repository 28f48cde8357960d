import type { ReactNode } from "react";
import "../styles/objects.css";

/** Lists named values, and leaves out those that are null or undefined. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): React.JSX.Element {
  return (
    <dl className="facts settings small">
      {Object.entries(facts).map(
        ([name, value]) =>
          value != null && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
