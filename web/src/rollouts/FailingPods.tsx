import type { ReactNode } from "react";
import { plural } from "../parts/format";
import { countedUnit, type ReleaseDetails } from "./status";

export function FailingPods({ release }: { release: ReleaseDetails }): ReactNode {
  const { failing, failingReplicas } = release;
  if (failingReplicas === 0) return null;
  return (
    <div className="notice bad">
      <strong>
        {plural(failingReplicas, countedUnit(release))} {failingReplicas === 1 ? "is" : "are"} failing
      </strong>
      <ul className="small">
        {failing.map(({ name, updated, cause, message }) => (
          <li key={name}>
            <code>{name}</code> ({updated ? "new" : "old"}): {cause}
            {message && `, ${message}`}
          </li>
        ))}
        {failingReplicas > failing.length && <li>and {failingReplicas - failing.length} more</li>}
      </ul>
    </div>
  );
}
