// Finds the sidecar sets, pools, placements and policies that are failing with no rollout to say so.
import { useLive } from "../api/live";
import { graphql } from "../generated";
import { humanize, plural } from "../parts/format";
import { placementKind } from "../placements/kind";
import { placements } from "../placements/queries";
import { isFailing } from "../placements/status";
import { policyKind } from "../policies/kind";
import { policies, statusOf as policyStatusOf } from "../policies/status";
import { poolKind } from "../pools/kind";
import { messageOf as poolMessageOf, pools, statusOf as poolStatusOf } from "../pools/status";
import { pathOf as setPathOf, sidecarSets } from "../sidecars/sets";

export interface FailingObject {
  noun: string;
  namespace: string;
  name: string;
  path: string;
  label: string;
  message?: string;
}

const allBindings = graphql(`
  subscription BindingFailures {
    changed: bindingChanged {
      namespace
      scope: placement
      name: cluster
      deleted
      failed
      retriable
      reason
      cause
    }
  }
`);

interface Found {
  /** Undefined until its streams have opened. */
  items?: FailingObject[];
  error?: Error;
}

/** Unhealthy sidecars do not count, since each is that while its pod starts. */
function useFailingSets(): Found {
  const { items, error } = useLive(sidecarSets, {});
  const failing = items?.filter(({ reason, rollout }) => !rollout && ["Invalid", "Blocked"].includes(reason));
  return {
    error,
    items: failing?.map((set) => ({
      ...set,
      noun: "Sidecar set",
      namespace: set.scope ?? set.namespace,
      path: setPathOf(set),
      label: set.reason,
    })),
  };
}

function useFailingPools(): Found {
  const { items, error } = useLive(pools, {});
  const failing = items?.filter((pool) => poolStatusOf(pool).tone === "bad");
  return {
    error,
    items: failing?.map((pool) => ({
      ...pool,
      noun: "Pool",
      path: poolKind.pathOf(pool),
      label: poolStatusOf(pool).label,
      message: poolMessageOf(pool),
    })),
  };
}

function useFailingPolicies(): Found {
  const { items, error } = useLive(policies, {});
  const failing = items?.filter((policy) => policyStatusOf(policy).tone === "bad");
  return {
    error,
    items: failing?.map((policy) => ({
      ...policy,
      noun: "Policy",
      path: policyKind.pathOf(policy),
      label: policyStatusOf(policy).label,
      message: policy.conditions.find(({ type }) => type === "Stalled")?.message,
    })),
  };
}

function useFailingPlacements(): Found {
  const { items, error } = useLive(placements, {});
  const bindings = useLive(allBindings, {});
  const failed = bindings.items?.filter(isFailing);
  const found = items?.flatMap((placement) => {
    const clusters = failed?.filter((b) => b.namespace === placement.namespace && b.scope === placement.name).length;
    if (placement.rollout || (!clusters && placement.reason !== "InvalidSpec")) return [];
    const label = clusters ? `Failing in ${plural(clusters, "cluster")}` : humanize(placement.reason);
    return [{ ...placement, noun: "Placement", path: placementKind.pathOf(placement), label }];
  });
  return { error: error ?? bindings.error, items: failed && found };
}

export function useFailingObjects(): { items: FailingObject[]; isComplete: boolean; error?: Error } {
  const kinds = [useFailingPlacements(), useFailingSets(), useFailingPools(), useFailingPolicies()];
  return {
    items: kinds.flatMap(({ items }) => items ?? []),
    isComplete: kinds.every(({ items }) => items),
    error: kinds.find(({ error }) => error)?.error,
  };
}
