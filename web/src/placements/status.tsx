import { useApiQuery } from "../api/query";
import { request } from "../api/request";
import { graphql } from "../generated";
import type { BindingTroublesQuery, PlacementSummaryFragment } from "../generated/graphql";
import { humanize, plural } from "../parts/format";
import { Badge, Bar, type Tone } from "../parts/Marks";
import { useHolderFailed } from "../sidecars/holder";

const tones: Record<string, Tone> = {
  Available: "good",
  BindingFailed: "bad",
  InvalidSpec: "bad",
  Unreachable: "warn",
  TooFewClusters: "warn",
  HeldByRollout: "warn",
};

const troubles = graphql(`
  query BindingTroubles($namespace: String!, $name: String!) {
    bindings(namespace: $namespace, placement: $name, first: 500) {
      nodes {
        failed
        retriable
        reason
        cause
      }
    }
  }
`);

/** A cause that is not retriable comes from a pod, such as ImagePullBackOff. An unreachable cluster is retriable. */
export function isFailing(binding: BindingTroublesQuery["bindings"]["nodes"][number]): boolean {
  return binding.failed || binding.reason === "Lapsed" || (binding.cause !== "" && !binding.retriable);
}

/** A placement is Rolling also while a cluster's pods cannot start. Only its bindings have that as a field. */
function RollingBadge({ placement }: { placement: PlacementSummaryFragment }): React.JSX.Element {
  const ref = { namespace: placement.namespace, name: placement.name };
  const { data } = useApiQuery(["bindingTroubles", ref], () => request(troubles, ref), {
    version: placement,
    pollMs: 5000,
  });
  const failing = data?.bindings.nodes.filter(isFailing).length;
  if (failing) return <Badge tone="bad">Failing in {plural(failing, "cluster")}</Badge>;
  return <Badge tone="busy">Rolling</Badge>;
}

export function PlacementBadge({ placement }: { placement: PlacementSummaryFragment }): React.JSX.Element {
  const rolloutFailed = useHolderFailed(placement.namespace, placement.rollout);
  if (rolloutFailed) return <Badge tone="bad">Rollout failed</Badge>;
  if (placement.reason === "Rolling") return <RollingBadge placement={placement} />;
  return <Badge tone={tones[placement.reason] ?? "busy"}>{humanize(placement.reason)}</Badge>;
}

export function PlacementBar({ placement }: { placement: PlacementSummaryFragment }): React.JSX.Element {
  return <Bar done={placement.updatedClusters} of={placement.clusters} unit="up to date" />;
}
