import { graphql } from "../generated";
import type { SetFragment } from "../generated/graphql";
import { Badge, Bar, type Tone } from "../parts/Marks";
import { useHolderFailed } from "./holder";

graphql(`
  fragment Set on SidecarSet {
    kind: __typename
    namespace
    name
    scope
    deleted
    platformWide
    selector
    rollout
    reason
    message
    containers {
      name
      image
    }
    matchedPods
    updatedPods
    updatingPods
    unhealthyPods
  }
`);

export const sidecarSets = graphql(`
  subscription Sets($namespace: String, $name: String) {
    changed: sidecarSetChanged(namespace: $namespace, name: $name) {
      ...Set
    }
  }
`);

/** A tenant's share of a platform-wide set needs an address apart from that of the tenant's own set of that name. */
export function pathOf({ scope, namespace, name }: { scope?: string | null; namespace: string; name: string }): string {
  return scope ? `/sidecars/${scope}/${name}?platformWide=true` : `/sidecars/${namespace}/${name}`;
}

function matchesNothing(set: SetFragment): boolean {
  return set.matchedPods === 0 && set.reason === "UpToDate";
}

export function messageOf(set: SetFragment): string {
  return matchesNothing(set)
    ? `No running pod has the labels ${set.selector}, so it adds no sidecar yet.`
    : set.message;
}

function statusOf(set: SetFragment): { tone: Tone; label: string } {
  const { reason, updatingPods, unhealthyPods } = set;
  if (reason === "Invalid" || reason === "Blocked") return { tone: "bad", label: reason };
  if (reason === "Pending") return { tone: "busy", label: reason };
  if (matchesNothing(set)) return { tone: "warn", label: "Matches no pod" };
  // A sidecar is not ready while it starts either, so this may be a healthy upgrade or a stuck one.
  if (updatingPods > 0 && unhealthyPods > 0) return { tone: "warn", label: `${unhealthyPods} not ready` };
  if (updatingPods > 0) return { tone: "busy", label: `${updatingPods} updating` };
  if (unhealthyPods > 0) return { tone: "bad", label: `${unhealthyPods} unhealthy` };
  if (reason === "Paused") return { tone: "warn", label: reason };
  const behind = set.matchedPods - set.updatedPods;
  if (reason === "NeedsRecreate") return { tone: "warn", label: `${behind} to recreate` };
  return behind > 0 ? { tone: "warn", label: `${behind} behind` } : { tone: "good", label: "Up to date" };
}

export function SetBadge({ set }: { set: SetFragment }): React.JSX.Element {
  // A tenant may not read the rollouts of a platform-wide set.
  const rolloutFailed = useHolderFailed(set.namespace, set.scope ? undefined : set.rollout);
  const { tone, label } = statusOf(set);
  return rolloutFailed ? <Badge tone="bad">Rollout failed</Badge> : <Badge tone={tone}>{label}</Badge>;
}

export function SetBar({ set }: { set: SetFragment }): React.JSX.Element {
  return <Bar done={set.updatedPods} coming={set.updatingPods} of={set.matchedPods} unit="up to date" />;
}
