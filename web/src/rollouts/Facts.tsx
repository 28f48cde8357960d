import type { ReactNode } from "react";

/** Lists the facts that have a value. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): React.JSX.Element {
  return (
    <dl className="facts small">
      {Object.entries(facts)
        .filter(([, value]) => Boolean(value))
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
