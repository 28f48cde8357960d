// Decides what each rollout and group needs from the viewer. It does no I/O.
import type { ListedRolloutFragment } from "../generated/graphql";
import { hasEnded, isGroup, pathOf, statusOf } from "../rollouts/status";
import type { Listed } from "./queries";

export type State = "failing" | "frozen" | "approvable" | "waiting" | "moving" | "finished";

export interface Item {
  namespace: string;
  release: Listed;
  state: State;
  /** Whether its template was rolled back, and is still in its workload's spec. */
  isRejected: boolean;
}

const dayMs = 86_400_000;

export function newestFirst(a: Listed, b: Listed): number {
  // The times are in UTC, so they sort as text.
  if (a.createdAt !== b.createdAt) return a.createdAt < b.createdAt ? 1 : -1;
  // They have whole seconds. Within one second, a live rollout counts as newer than one that has ended.
  return Number(hasEnded(a)) - Number(hasEnded(b));
}

export function groupOf(release: Listed): string | undefined {
  return isGroup(release) ? undefined : (release.group ?? undefined);
}

/** Whether its template was applied to the workload, as a tool does that syncs from Git. A retry has the same. */
export function isApplied(release: Listed): boolean {
  return !isGroup(release) && (release.source === "TemplateChange" || Boolean(release.retryOf));
}

/** Old pods that fail do not count: the rollout may be what mends them. */
export function hasFailingCanary(release: Listed): boolean {
  return !hasEnded(release) && release.failing.some(({ updated }) => updated);
}

export function isBlocked(release: Listed): boolean {
  return !hasEnded(release) && release.blocked !== "";
}

function targetsOf(release: Listed): string[] {
  const changes = isGroup(release) ? release.members : [release];
  return changes.map(({ target }) => `${release.namespace} ${target.kind} ${target.name}`);
}

/** Returns those that are the newest of one of their targets. The releases must have the newest first. */
function latestOf<T extends Listed>(releases: T[]): Set<T> {
  const byTarget = new Map<string, T>();
  for (const release of releases.toReversed()) {
    for (const target of targetsOf(release)) byTarget.set(target, release);
  }
  return new Set(byTarget.values());
}

/** Returns the rollouts that may have left a rejected template. Only their workloads can tell. */
export function mayBeRejected(releases: Listed[]): ListedRolloutFragment[] {
  const applied = releases.filter(isApplied) as ListedRolloutFragment[];
  return [...latestOf(applied)].filter(
    (rollout) => hasEnded(rollout) && rollout.phase !== "Succeeded" && rollout.reason !== "TemplateReverted",
  );
}

/** `releases` has the newest first, and `rejected` the paths of those that have left a rejected template. */
export function triage(releases: Listed[], rejected: Set<string>, now: number): Item[] {
  const latest = latestOf(releases.filter((release) => !groupOf(release)));
  return releases.map((release) => {
    const isRejected = rejected.has(pathOf(release));
    const state = hasEnded(release) ? stateOfEnded(release, latest.has(release), now) : stateOfLive(release);
    return { namespace: release.namespace, release, isRejected, state: isRejected ? "failing" : state };
  });
}

/** A bad end needs attention for a day, or until its target has a newer rollout. */
function stateOfEnded(release: Listed, isLatest: boolean, now: number): State {
  const isRecent = now - Date.parse(release.finishedAt ?? release.createdAt) < dayMs;
  return statusOf(release).tone === "bad" && isLatest && isRecent ? "failing" : "finished";
}

function stateOfLive(release: Listed): State {
  if (statusOf(release).tone === "bad" || hasFailingCanary(release) || isBlocked(release)) return "failing";
  // A rollback is as bad as the end that it leads to.
  if (release.phase === "RollingBack") {
    return statusOf({ ...release, phase: "RolledBack" }).tone === "bad" ? "failing" : "moving";
  }
  if (release.reason === "Frozen") return "frozen";
  if (release.viewerCanApprove) return "approvable";
  return release.phase === "Paused" ? "waiting" : "moving";
}
