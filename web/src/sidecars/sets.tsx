import { graphql } from "../generated";
import type { SetFragment } from "../generated/graphql";
import { Badge, Bar } from "../parts/Marks";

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

export function SetBadge({ set }: { set: SetFragment }): React.JSX.Element {
  if (set.reason === "Invalid" || set.reason === "Blocked") return <Badge tone="bad">{set.reason}</Badge>;
  if (set.updatingPods > 0) return <Badge tone="busy">{set.updatingPods} updating</Badge>;
  if (set.unhealthyPods > 0) return <Badge tone="bad">{set.unhealthyPods} unhealthy</Badge>;
  const behind = set.matchedPods - set.updatedPods;
  return behind > 0 ? <Badge tone="warn">{behind} behind</Badge> : <Badge tone="good">Up to date</Badge>;
}

export function SetBar({ set }: { set: SetFragment }): React.JSX.Element {
  return <Bar done={set.updatedPods} coming={set.updatingPods} of={set.matchedPods} unit="up to date" />;
}
