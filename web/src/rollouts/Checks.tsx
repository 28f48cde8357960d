import type { ReactNode } from "react";
import type { CheckRunsFragment, Verdict } from "../generated/graphql";
import { plural } from "../parts/format";
import { Badge } from "../parts/Marks";
import { Card } from "../parts/Page";
import { CheckChart, clockTime, formatValue, verdictTones } from "./CheckChart";
import { batchName } from "./message";
import type { ReleaseDetails } from "./status";

export function VerdictBadge({ verdict }: { verdict?: Verdict | null }): React.JSX.Element {
  return <Badge tone={verdict ? verdictTones[verdict] : "idle"}>{verdict ?? "Not run"}</Badge>;
}

/** Shows the checks of every batch, each with its runs. */
export function Checks({ release }: { release: ReleaseDetails }): ReactNode {
  const checks = release.batches.flatMap(({ index, checks }) =>
    checks.map((check) => ({ title: `${batchName(index)}: ${check.name}`, check })),
  );
  if (checks.length === 0) return null;
  return (
    <Card title="Checks">
      <ul className="checks">
        {checks.map(({ title, check }) => (
          <Check key={title} title={title} check={check} />
        ))}
      </ul>
    </Card>
  );
}

function describeBounds({ prometheus }: CheckRunsFragment): string {
  const { min, max } = prometheus ?? {};
  if (min != null && max != null) return `It passes from ${min} to ${max}.`;
  if (max != null) return `It passes at ${max} or less.`;
  return min != null ? `It passes at ${min} or more.` : "";
}

function describeRuns({ results }: CheckRunsFragment): string {
  const counts = Object.keys(verdictTones).flatMap((verdict) => {
    const count = results.filter((result) => result.verdict === verdict).length;
    return count > 0 ? [`${count} ${verdict.toLowerCase()}`] : [];
  });
  const values = results.flatMap(({ value }) => value ?? []);
  const range = `, with values from ${formatValue(Math.min(...values))} to ${formatValue(Math.max(...values))}`;
  return `${plural(results.length, "run")}: ${counts.join(", ")}${values.length > 0 ? range : ""}.`;
}

function Check({ title, check }: { title: string; check: CheckRunsFragment }): React.JSX.Element {
  const { results, failures, failureThreshold } = check;
  const bounds = describeBounds(check);
  return (
    <li>
      <h3>
        {title} <VerdictBadge verdict={check.verdict} />
      </h3>
      <code>{check.prometheus?.query ?? check.http?.url}</code>
      {results.length > 0 && <CheckChart check={check} label={`${describeRuns(check)} ${bounds}`.trim()} />}
      {check.message && <p className="small">Latest run: {check.message}</p>}
      <p className="muted small">
        {bounds} Failed runs: {failures}. The batch fails at {failureThreshold}.
      </p>
      {results.length > 0 && <Runs check={check} />}
    </li>
  );
}

function Runs({ check }: { check: CheckRunsFragment }): React.JSX.Element {
  return (
    <details className="small">
      <summary>The runs as a table</summary>
      <table>
        <thead>
          <tr>
            <th>Time</th>
            <th>Verdict</th>
            {check.prometheus && <th>Value</th>}
          </tr>
        </thead>
        <tbody>
          {check.results.toReversed().map(({ at, verdict, value }, i) => (
            <tr key={i}>
              <td>{clockTime(at)}</td>
              <td>{verdict}</td>
              {check.prometheus && <td>{value ?? "none"}</td>}
            </tr>
          ))}
        </tbody>
      </table>
    </details>
  );
}
