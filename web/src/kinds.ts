// Answers questions about kinds of target from kinds.json, which `make generate` writes from internal/kind.
import type { Role, TargetKind } from "./generated/graphql";
import table from "./kinds.json";
import { humanize } from "./parts/format";

function find(kind: string): (typeof table)[number] | undefined {
  return table.find(({ name }) => name === kind);
}

/** Returns what the batches of a rollout count, in the singular. */
export function unitOf(target: { kind: string }): string {
  return find(target.kind)?.unit ?? "pod";
}

export function isWorkload(target: { kind: string }): boolean {
  return find(target.kind)?.workload ?? false;
}

type Feature = "takesMaxSurge" | "takesMaxUnavailable" | "shiftsTraffic" | "picksNodes" | "standby" | "warmRollouts";

/** Says whether a target's kind has a feature. */
export function supports(target: { kind: string }, feature: Feature): boolean {
  return find(target.kind)?.[feature] ?? false;
}

export function isTargetKind(kind: string): kind is TargetKind {
  return find(kind) !== undefined;
}

/** Returns the role that may start or steer a rollout. As on the server, an unknown kind needs admin. */
export function roleFor(rollout: { hasPatch?: boolean; target: { kind: string } }): Role {
  const operatorMay = !rollout.hasPatch && find(rollout.target.kind)?.operatorMayRollImages;
  return operatorMay ? "operator" : "admin";
}

/** Lists every kind for a sentence. Workloads keep Kubernetes' spelling, and Tidegate's own kinds are plain words. */
export function anyKindInWords(): string {
  const names = table.map(({ name, workload }) => (workload ? name : humanize(name).toLowerCase()));
  return `${names.slice(0, -1).join(", ")} or ${names.at(-1)}`;
}
