import type { ReactNode } from "react";

/** Lists named values, and leaves out those that are empty. A 0 is shown. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): React.JSX.Element {
  return (
    <dl className="facts small">
      {Object.entries(facts)
        .filter(([, value]) => Boolean(value) || value === 0)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
