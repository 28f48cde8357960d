import type { SummaryFragment } from "../generated/graphql";
import { Badge, type Tone } from "../parts/Marks";

export function pathOf(rollout: { namespace: string; name: string }): string {
  return `/rollouts/${rollout.namespace}/${rollout.name}`;
}

export function hasEnded({ phase }: SummaryFragment): boolean {
  return phase === "Succeeded" || phase === "RolledBack" || phase === "Failed";
}

/** Whether a failed batch waits for a retry or an abort. */
export function isStalled(rollout: SummaryFragment): boolean {
  return (
    rollout.phase === "Paused" && rollout.conditions.some(({ type, status }) => type === "Stalled" && status === "True")
  );
}

/** Whether a policy's rule keeps it from going on, which no ordinary resume changes. */
export function isHeldByRule({ reason }: SummaryFragment): boolean {
  return reason === "Frozen" || reason === "Forbidden";
}

/** The reasons of a rollback that someone has asked for, and that so needs no attention. */
const wantedRollbacks = ["Aborted", "TemplateReverted"];

export function statusOf(rollout: SummaryFragment): { tone: Tone; label: string } {
  switch (rollout.phase) {
    case "Paused":
      if (isStalled(rollout)) return { tone: "bad", label: "Batch failed" };
      if (rollout.reason === "Forbidden") return { tone: "bad", label: "Breaks a rule" };
      if (rollout.reason === "Frozen") return { tone: "idle", label: "Frozen" };
      return { tone: "warn", label: rollout.reason === "AwaitingApproval" ? "Needs approval" : "Paused" };
    case "Rolling":
      return { tone: "busy", label: rollout.reason === "Baking" ? "Baking" : "Rolling" };
    case "RollingBack":
      return { tone: "warn", label: "Rolling back" };
    case "RolledBack":
      return { tone: wantedRollbacks.includes(rollout.reason) ? "idle" : "bad", label: "Rolled back" };
    case "Succeeded":
      return { tone: "good", label: "Succeeded" };
    case "Failed":
      if (rollout.reason === "Superseded") return { tone: "idle", label: "Superseded" };
      return { tone: "bad", label: "Failed" };
    default:
      return { tone: "idle", label: rollout.phase };
  }
}

export function RolloutBadge({ rollout }: { rollout: SummaryFragment }): React.JSX.Element {
  const { tone, label } = statusOf(rollout);
  return <Badge tone={tone}>{label}</Badge>;
}
