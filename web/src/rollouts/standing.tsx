import type { Role, SummaryFragment, TargetKind } from "../generated/graphql";
import { Badge, type Tone } from "../parts/Marks";

export function pathOf(rollout: { namespace: string; name: string }): string {
  return `/rollouts/${rollout.namespace}/${rollout.name}`;
}

export function hasEnded({ phase }: SummaryFragment): boolean {
  return phase === "Succeeded" || phase === "RolledBack" || phase === "Failed";
}

export function isStalled(rollout: SummaryFragment): boolean {
  return rollout.phase === "Paused" && rollout.conditions.some(({ type, status }) => type === "Stalled" && status === "True");
}

/** What a rollout's batches count. */
export function unitOf({ kind }: { kind: TargetKind }): string {
  return kind === "Placement" ? "cluster" : "pod";
}

export function roleFor({ hasPatch, target }: { hasPatch?: boolean; target: { kind: TargetKind } }): Role {
  return hasPatch || (target.kind !== "Deployment" && target.kind !== "StatefulSet") ? "admin" : "operator";
}

export function standing(rollout: SummaryFragment): { tone: Tone; label: string } {
  switch (rollout.phase) {
    case "Paused":
      if (isStalled(rollout)) return { tone: "bad", label: "Batch failed" };
      return { tone: "warn", label: rollout.reason === "AwaitingApproval" ? "Needs approval" : "Paused" };
    case "Rolling":
      return { tone: "busy", label: rollout.reason === "Baking" ? "Baking" : "Rolling" };
    case "RollingBack":
      return { tone: "warn", label: "Rolling back" };
    case "RolledBack":
      return { tone: rollout.reason === "Aborted" ? "idle" : "bad", label: "Rolled back" };
    case "Succeeded":
      return { tone: "good", label: "Succeeded" };
    case "Failed":
      return { tone: "bad", label: "Failed" };
    default:
      return { tone: "idle", label: rollout.phase };
  }
}

export function Standing({ rollout }: { rollout: SummaryFragment }): React.JSX.Element {
  const { tone, label } = standing(rollout);
  return <Badge tone={tone}>{label}</Badge>;
}

/** The API's message names its own command, and a time in UTC. */
export function messageOf({ reason, message }: SummaryFragment): string {
  if (reason === "AwaitingApproval") return message.replace("Resume to go on", "Approve to go on");
  return reason === "Baking" ? message.replace(/\d{4}-\d\d-\d\dT[\d:]+Z/, (at) => new Date(at).toLocaleTimeString()) : message;
}

const causes: [RegExp, string][] = [
  [/ImagePullBackOff|ErrImagePull|InvalidImageName/, "The image cannot be pulled. Check its name and tag, and the registry's credentials."],
  [/CrashLoopBackOff/, "The new containers start and then exit. Their logs say why."],
  [/OOMKilled/, "The new containers run out of memory."],
  [/Unschedulable/, "No node has room for the new pods, or none fits their constraints."],
  [/exceeded quota/, "The namespace's quota has no room for more pods."],
  [/CreateContainerConfigError/, "A Secret or ConfigMap that the new pods need is missing."],
  [/NotReady/, "The new pods do not become ready."],
];

/** Puts Kubernetes' word for a cause into plain ones. */
export function plainly(message: string): string | undefined {
  return causes.find(([pattern]) => pattern.test(message))?.[1];
}
