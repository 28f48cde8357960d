import type {
  DetailsFragment,
  GroupDetailsFragment,
  GroupSummaryFragment,
  SummaryFragment,
} from "../generated/graphql";
import { unitOf } from "../kinds";
import { Badge, type Tone } from "../parts/Marks";

/** A rollout or a group of them. Both have the same phases, gates and commands. */
export type Release = SummaryFragment | GroupSummaryFragment;
export type ReleaseDetails = DetailsFragment | GroupDetailsFragment;

export interface Ref {
  namespace: string;
  name: string;
}

export interface Status {
  tone: Tone;
  label: string;
}

export function isGroup<T extends Release>(release: T): release is Extract<T, { members: unknown }> {
  return "members" in release;
}

export function nounOf(release: Release): string {
  return isGroup(release) ? "group" : "rollout";
}

/** Returns what its sizes count, in the singular. */
export function countedUnit(release: Release): string {
  const units = new Set((isGroup(release) ? release.members : [release]).map(({ target }) => unitOf(target)));
  return units.size === 1 ? [...units][0]! : "replica";
}

export function groupPath({ namespace, name }: Ref): string {
  return `/groups/${namespace}/${name}`;
}

export function pathOf(release: Ref): string {
  return "members" in release ? groupPath(release) : `/rollouts/${release.namespace}/${release.name}`;
}

/** Returns the address of another of the same sort, in the same namespace. */
export function siblingPath(release: Release, name: string): string {
  return pathOf({ ...release, name });
}

/** Whether commands other than an abort, and resizes, are still taken. A member takes them only through its group. */
export function isSteerable(release: Release): boolean {
  return !hasEnded(release) && release.phase !== "RollingBack" && (isGroup(release) || !release.group);
}

export function hasEnded({ phase }: Pick<Release, "phase">): boolean {
  return phase === "Succeeded" || phase === "RolledBack" || phase === "Failed";
}

/** Whether a failed batch waits for a retry or an abort. */
export function isStalled(rollout: Release): boolean {
  return (
    rollout.phase === "Paused" && rollout.conditions.some(({ type, status }) => type === "Stalled" && status === "True")
  );
}

/** Whether a policy's rule keeps it from going on, which no ordinary resume changes. */
export function isHeldByRule({ reason }: Release): boolean {
  return reason === "Frozen" || reason === "Forbidden";
}

/** The reasons of a rollback that someone has asked for, and that so needs no attention. */
const wantedRollbacks = ["Aborted", "TemplateReverted"];

export function statusOf(rollout: Release): Status {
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

export function RolloutBadge({ rollout }: { rollout: Release }): React.JSX.Element {
  const { tone, label } = statusOf(rollout);
  return <Badge tone={tone}>{label}</Badge>;
}
