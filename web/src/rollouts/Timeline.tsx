import type { BatchState, DetailsFragment, StepFragment } from "../generated/graphql";
import { unitOf } from "../kinds";
import { plural, formatDuration } from "../parts/format";
import { Badge, type Tone } from "../parts/Marks";
import { useNow } from "../parts/time";
import { describeMatch } from "./traffic";

const tones: Record<BatchState, Tone> = {
  Pending: "idle",
  Running: "busy",
  Waiting: "warn",
  Succeeded: "good",
  Failed: "bad",
};
const verdicts = { Passed: "good", Failed: "bad", Inconclusive: "warn" } as const;

export function Timeline({ rollout }: { rollout: DetailsFragment }): React.JSX.Element {
  return (
    <ol className="timeline">
      {rollout.batches.map((batch) => (
        <Step key={batch.index} batch={batch} unit={unitOf(rollout.target)} />
      ))}
    </ol>
  );
}

function Step({ batch, unit }: { batch: StepFragment; unit: string }): React.JSX.Element {
  const baking = batch.gate === "Bake";
  const tone = baking ? "busy" : tones[batch.state];
  const gates = [
    ...batch.nodeSelector.map(({ key, value }) => `${key}=${value} first`),
    batch.weight != null && `${batch.weight}% of requests`,
    batch.match.length > 0 && `requests with ${describeMatch(batch.match)}`,
    batch.bakeSeconds > 0 && `${formatDuration(batch.bakeSeconds)} bake`,
    batch.pause && "approval gate",
  ].filter(Boolean);
  return (
    <li className={tone}>
      <p className="muted small">Batch {batch.index}</p>
      <p>
        <strong>{plural(batch.targetReplicas, unit)}</strong>{" "}
        {typeof batch.replicas === "string" && <span className="muted">{batch.replicas}</span>}
      </p>
      <Badge tone={tone}>{baking && batch.bakeEndsAt ? <Bake until={batch.bakeEndsAt} /> : batch.state}</Badge>
      <p className="muted small">{gates.join(", ")}</p>
      {batch.checks.map((check) => (
        <p key={check.name} className="small">
          {check.name}{" "}
          <Badge tone={check.verdict ? verdicts[check.verdict] : "idle"}>{check.verdict ?? "Not run"}</Badge>{" "}
          {check.message}
          {check.failures > 0 && ` (${check.failures} of ${check.failureThreshold} failures)`}
        </p>
      ))}
    </li>
  );
}

function Bake({ until }: { until: string }): string {
  const left = (Date.parse(until) - useNow(1000)) / 1000;
  return left > 0 ? `${formatDuration(left)} left` : "Baking";
}
