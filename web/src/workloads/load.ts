// No stream follows workloads. They are polled, and read again when a rollout's stream reports a change.
import { useLive } from "../api/live";
import { useApiQuery } from "../api/query";
import { everyPage, request } from "../api/request";
import type { SummaryFragment, TargetKind, WorkloadDetailsFragment, WorkloadPodFragment } from "../generated/graphql";
import { hasEnded } from "../rollouts/status";
import { oneWorkload, rolloutsIn, workloadPods } from "./queries";

export const pollMs = 3000;

export type WorkloadRef = { namespace: string; kind: TargetKind; name: string };

/** Follows a workload's rollouts, with the live one first and then the newest. */
export function useRolloutsOf({ namespace, kind, name }: WorkloadRef): { items?: SummaryFragment[]; error?: Error } {
  const { items, error } = useLive(rolloutsIn, { namespace });
  const own = items?.filter(({ target }) => target.kind === kind && target.name === name);
  own?.sort((a, b) => Number(hasEnded(a)) - Number(hasEnded(b)) || Date.parse(b.createdAt) - Date.parse(a.createdAt));
  return { items: own, error };
}

export function useWorkload(
  ref: WorkloadRef,
  latest?: SummaryFragment,
): { data?: WorkloadDetailsFragment | null; error?: Error } {
  const load = async () => (await request(oneWorkload, ref)).workload;
  return useApiQuery(["workload", ref], load, { version: latest, pollMs });
}

const noPods = { nodes: [], pageInfo: { hasNextPage: false } };

export function usePods(ref: WorkloadRef, latest?: SummaryFragment): { data?: WorkloadPodFragment[]; error?: Error } {
  const page = async (after?: string | null) =>
    (await request(workloadPods, { ...ref, after })).workload?.pods ?? noPods;
  return useApiQuery(["workloadPods", ref], () => everyPage(page), { version: latest, pollMs: 5000 });
}
