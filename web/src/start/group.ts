// What is typed into the form for a group, and the request that it comes to.
import type { CreateRolloutGroupInput, TargetKind } from "../generated/graphql";
import { type Draft, draft, groupInputOf } from "../rollouts/plan";
import { idOf, type Target } from "../rollouts/targets";
import { blankCommon, type CommonEntries, commonInput } from "./common";
import { changedImages } from "./entries";

export interface Member {
  name: string;
  target: { kind: TargetKind; name: string };
  images: Record<string, string>;
  restart: boolean;
}

export interface GroupEntries extends CommonEntries {
  members: Member[];
  /** Until they are edited, the batches follow the members. */
  batches?: Draft[];
}

export const blankGroup: GroupEntries = { ...blankCommon, members: [] };

/** Leaves room for a number within the 40 characters of a member's name. */
const maxStemLength = 36;

/** Names the member after its target, as far as a member's name allows. */
export function newMember({ kind, name: targetName }: Target, others: Member[]): Member {
  const stem = targetName.replaceAll(".", "-").slice(0, maxStemLength).replace(/-+$/, "");
  let name = stem;
  for (let n = 2; others.some((other) => other.name === name); n++) name = `${stem}-${n}`;
  return { name, target: { kind, name: targetName }, images: {}, restart: false };
}

const canary = draft("", { pause: true });

export function groupBatchesOf({ members, batches }: GroupEntries): Draft[] {
  return batches ?? [{ ...canary, shares: Object.fromEntries(members.map(({ name }) => [name, "1"])) }];
}

export function withoutMember({ members, batches }: GroupEntries, name: string): Partial<GroupEntries> {
  const others = (batch: Draft) => Object.entries(batch.shares ?? {}).filter(([member]) => member !== name);
  return {
    members: members.filter((member) => member.name !== name),
    batches: batches?.map((batch) => ({ ...batch, shares: Object.fromEntries(others(batch)) })),
  };
}

export function targetOf(member: Member, targets: Target[]): Target | undefined {
  return targets.find((target) => idOf(target) === idOf(member.target));
}

export function groupInput(namespace: string, entries: GroupEntries, targets: Target[]): CreateRolloutGroupInput {
  const members = entries.members.map((member) => {
    const target = targetOf(member, targets);
    const change = member.restart ? { restart: true } : { images: target ? changedImages(member.images, target) : [] };
    return { name: member.name, target: member.target, ...change };
  });
  return { namespace, members, batches: groupBatchesOf(entries).map(groupInputOf), ...commonInput(entries) };
}
