// Sends each request to the field for a rollout or to that for a group.
import { request } from "../api/request";
import type { PreviewFragment } from "../generated/graphql";
import * as groups from "../groups/queries";
import type { Override } from "../parts/override";
import { type Draft, groupInputOf, inputOf } from "./plan";
import * as rollouts from "./queries";
import { isGroup, nounOf, type Ref, type Release, type ReleaseDetails } from "./status";

type Action = "pause" | "resume" | "promote" | "retry" | "abort";
type Why = Partial<Override>;

/** A rollout or a group that was started, or that a dry run would start. */
export interface Started {
  name: string;
  members: Omit<PreviewFragment, "name" | "batches">[];
  batches: PreviewFragment["batches"];
}

function refOf({ namespace, name }: Ref): Ref {
  return { namespace, name };
}

export async function steer(release: Release, action: Action, more: Why & { batch?: number } = {}): Promise<void> {
  const operation = (isGroup(release) ? groups : rollouts)[action];
  await request<unknown, Ref & typeof more>(operation, { ...refOf(release), ...more });
}

export async function resize(release: ReleaseDetails, drafts: Draft[], why: Why): Promise<void> {
  const variables = { ...refOf(release), resourceVersion: release.resourceVersion, ...why };
  if (isGroup(release)) await request(groups.resize, { ...variables, batches: drafts.map(groupInputOf) });
  else await request(rollouts.resize, { ...variables, batches: drafts.map(inputOf) });
}

export async function undo(release: Release, plan: Why, dryRun: boolean): Promise<Started> {
  const variables = { ...refOf(release), plan, dryRun };
  if (isGroup(release)) return (await request(groups.undo, variables)).started;
  const { started } = await request(rollouts.undo, variables);
  return { ...started, members: [started] };
}

export async function retryRejected(rollout: Ref, why: Why, dryRun: boolean): Promise<Started> {
  const { started } = await request(rollouts.retryRejected, { ...refOf(rollout), ...why, dryRun });
  return { ...started, members: [started] };
}

/** Reads it as it is now, which a page may not show yet. With a name, it reads another of the same sort. */
export async function readAfresh(release: Release, name = release.name): Promise<ReleaseDetails> {
  const ref = { namespace: release.namespace, name };
  const { found } = await (isGroup(release) ? request(groups.current, ref) : request(rollouts.current, ref));
  if (!found) throw new Error(`There is no ${nounOf(release)} ${name} any more.`);
  return found;
}

/** Returns its newest undo, or null. */
export async function readUndo(release: Release): Promise<ReleaseDetails | null> {
  const ref = refOf(release);
  const { found } = await (isGroup(release) ? request(groups.undoneBy, ref) : request(rollouts.undoneBy, ref));
  return found?.undoneBy ? readAfresh(release, found.undoneBy) : null;
}
