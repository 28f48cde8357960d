import { useMemo } from "react";
import { useLive } from "../api/live";
import { useApiQuery } from "../api/query";
import { ApiError, request } from "../api/request";
import type { ListedRolloutFragment } from "../generated/graphql";
import { useNow } from "../parts/time";
import { pathOf } from "../rollouts/status";
import { allGroups, allRollouts, rejectedBy } from "./queries";
import { type Item, mayBeRejected, newestFirst, triage } from "./triage";

const rejectionPollMs = 15_000;

interface Releases {
  /** Newest first. Undefined until both rollouts and groups have come. */
  items?: Item[];
  /** False while a failing item may be missing, because a workload has not answered. */
  isComplete: boolean;
  error?: Error;
}

/** Follows every rollout and group that the viewer may see. */
export function useReleases(): Releases {
  const rollouts = useLive(allRollouts, {});
  const groups = useLive(allGroups, {});
  const now = useNow(60_000);
  const releases = useMemo(
    () => rollouts.items && groups.items && [...rollouts.items, ...groups.items].sort(newestFirst),
    [rollouts.items, groups.items],
  );
  const suspects = useMemo(() => mayBeRejected(releases ?? []), [releases]);
  // No stream follows workloads, and giving a rejected template up starts no rollout, so this polls too.
  const { data: answers, error } = useApiQuery(["rejected", Boolean(releases)], () => askWorkloads(suspects), {
    version: suspects.map(pathOf).sort().join(),
    pollMs: rejectionPollMs,
  });
  const items = useMemo(() => {
    const rejected = new Set(suspects.map(pathOf).filter((path) => answers?.get(path)));
    return releases && triage(releases, rejected, now);
  }, [releases, suspects, answers, now]);
  return {
    items,
    isComplete: Boolean(items) && suspects.every((rollout) => answers?.has(pathOf(rollout))),
    error: rollouts.error ?? groups.error ?? error,
  };
}

/** Returns by the path of each rollout whether its workload has a rejected template. One at a time spares the API. */
async function askWorkloads(rollouts: ListedRolloutFragment[]): Promise<Map<string, boolean>> {
  const answers = new Map<string, boolean>();
  for (const rollout of rollouts) answers.set(pathOf(rollout), await hasRejectedTemplate(rollout));
  return answers;
}

async function hasRejectedTemplate({ namespace, target }: ListedRolloutFragment): Promise<boolean> {
  try {
    const { workload } = await request(rejectedBy, { namespace, name: target.name, kind: target.kind });
    return Boolean(workload?.rejectedBy);
  } catch (error) {
    if (error instanceof ApiError && error.code === "NOT_FOUND") return false;
    throw error;
  }
}
