import { formatDuration, plural } from "../parts/format";
import { Badge } from "../parts/Marks";
import { useNow } from "../parts/time";
import { batchStatus, type Step } from "./batches";
import { VerdictBadge } from "./Checks";
import { batchName } from "./message";
import { countedUnit, type ReleaseDetails } from "./status";
import { describeMatch } from "./traffic";

export function Timeline({ rollout }: { rollout: ReleaseDetails }): React.JSX.Element {
  return (
    <ol className="timeline">
      {rollout.batches.map((batch) => (
        <Batch key={batch.index} release={rollout} batch={batch} />
      ))}
    </ol>
  );
}

function describeGates(batch: Step): string {
  const traffic = "match" in batch ? batch : undefined;
  const gates = [
    ...batch.nodeSelector.map(({ key, value }) => `${key}=${value} first`),
    traffic?.weight != null && `${traffic.weight}% of requests`,
    traffic?.match.length && `requests with ${describeMatch(traffic.match)}`,
    batch.bakeSeconds > 0 && `${formatDuration(batch.bakeSeconds)} bake`,
    batch.pause && "approval gate",
  ];
  return gates.filter(Boolean).join(", ");
}

function Batch({ release, batch }: { release: ReleaseDetails; batch: Step }): React.JSX.Element {
  const { tone, label } = batchStatus(release, batch);
  const share = "replicas" in batch && typeof batch.replicas === "string" && batch.replicas;
  const bakeEndsAt = tone === "busy" && batch.gate === "Bake" && batch.bakeEndsAt;
  return (
    <li className={tone}>
      <p className="muted small">{batchName(batch.index)}</p>
      <p>
        <strong>{plural(batch.targetReplicas, countedUnit(release))}</strong> <span className="muted">{share}</span>
      </p>
      <Badge tone={tone}>{bakeEndsAt ? <Bake until={bakeEndsAt} /> : label}</Badge>
      <p className="muted small">{describeGates(batch)}</p>
      {batch.approvals.map(({ actor, reason, override }) => (
        <p key={actor} className="small">
          Approved by <strong>{actor}</strong>
          {override && ", with an override"}
          {reason && `: ${reason}`}
        </p>
      ))}
      <AwaitedApprovals batch={batch} />
      {batch.checks.map((check) => (
        <p key={check.name} className="small">
          {check.name} <VerdictBadge verdict={check.verdict} />
        </p>
      ))}
    </li>
  );
}

function AwaitedApprovals({ batch }: { batch: Step }): React.ReactNode {
  const { approvals, approvalsNeeded, awaitedApprovers } = batch;
  if (awaitedApprovers.length === 0) return null;
  // A policy that was edited meanwhile has its rule in force more than once.
  const groups = new Set(awaitedApprovers.map(({ groups }) => groups.join(" or ")).filter(Boolean));
  return (
    <p className="small">
      {approvals.length} of {plural(approvals.length + approvalsNeeded, "approval")}
      {groups.size > 0 && `, from ${[...groups].join(", and from ")}`}
    </p>
  );
}

function Bake({ until }: { until: string }): string {
  const left = (Date.parse(until) - useNow(1000)) / 1000;
  return left > 0 ? `${formatDuration(left)} left` : "Baking";
}
