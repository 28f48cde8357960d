import type { ApiError } from "../api/request";
import type { BatchInput, CheckInput, GroupBatchInput, LabelInput, RequestMatchInput } from "../generated/graphql";

/** A batch as it is being typed. */
export interface Draft {
  /** Random, so that drafts can be stored across a reload. */
  id: number;
  size: string;
  /** A group's batch has a size for each member in the place of one size. An empty one leaves its member out. */
  shares?: Record<string, string>;
  bake: string;
  pause: boolean;
  weight: string;
  match: RequestMatchInput[];
  /** The editor does not change checks, and must not lose them. */
  checks: CheckInput[];
  /** Nor a DaemonSet's choice of nodes. */
  nodeSelector: LabelInput[];
}

export function draft(size: string, more: Partial<Draft> = {}): Draft {
  return {
    id: Math.random(),
    size,
    bake: "",
    pause: false,
    weight: "",
    match: [],
    checks: [],
    nodeSelector: [],
    ...more,
  };
}

/** Takes a batch of a view too. That has more fields than the input, which the server would refuse. */
export function draftOf(batch: BatchInput | GroupBatchInput): Draft {
  const gates = {
    bake: batch.bakeSeconds ? String(batch.bakeSeconds) : "",
    pause: batch.pause ?? false,
    checks: batch.checks?.map(checkInputOf) ?? [],
    nodeSelector: batch.nodeSelector?.map(({ key, value }) => ({ key, value })) ?? [],
  };
  if ("members" in batch) {
    const shares = Object.fromEntries(batch.members.map(({ member, replicas }) => [member, String(replicas)]));
    return draft("", { ...gates, shares });
  }
  const match = (batch.match ?? []).map(({ headers }) => ({
    headers: headers.map(({ name, value, type }) => ({ name, value, type })),
  }));
  return draft(String(batch.replicas), { ...gates, weight: String(batch.weight ?? ""), match });
}

function checkInputOf(check: CheckInput): CheckInput {
  const { name, http, prometheus, intervalSeconds, timeoutSeconds, failureThreshold } = check;
  return { name, http, prometheus, intervalSeconds, timeoutSeconds, failureThreshold };
}

function amountOf(size: string): number | string {
  const amount = size.replaceAll(" ", "");
  return /^\d+$/.test(amount) ? Number(amount) : amount;
}

function unlessEmpty<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}

function gatesOf({ nodeSelector, pause, bake, checks }: Draft): Omit<GroupBatchInput, "members"> {
  return {
    nodeSelector: unlessEmpty(nodeSelector),
    pause: pause || undefined,
    bakeSeconds: Number(bake) || undefined,
    checks: unlessEmpty(checks),
  };
}

export function inputOf(batch: Draft): BatchInput {
  return {
    replicas: amountOf(batch.size),
    weight: batch.weight.trim() ? Number(batch.weight) : undefined,
    match: unlessEmpty(batch.match),
    ...gatesOf(batch),
  };
}

export function groupInputOf(batch: Draft): GroupBatchInput {
  const members = Object.entries(batch.shares ?? {})
    .filter(([, size]) => size.trim())
    .map(([member, size]) => ({ member, replicas: amountOf(size) }))
    .sort((a, b) => a.member.localeCompare(b.member));
  return { members, ...gatesOf(batch) };
}

export function same(a: Draft[], b: Draft[]): boolean {
  const textOf = (drafts: Draft[]): string =>
    JSON.stringify(drafts.map((batch) => (batch.shares ? groupInputOf(batch) : inputOf(batch))));
  return textOf(a) === textOf(b);
}

/** What is wrong with one field of a batch. The field is named as in the API, such as weight or members[api]. */
export interface Fault {
  field: string;
  message: string;
}

/** What a size comes to: a number of pods or clusters, or else a problem with what was typed. */
interface Resolved {
  replicas?: number;
  problem?: string;
}

/**
 * Resolves each size as the server does. Of 10 pods, the batches 3, 25% and 20 have 3, 3 and 10: percentages round
 * up, and counts neither fall nor pass the target's size.
 */
export function resolve(sizes: string[], targetSize: number): Resolved[] {
  let replicas = 0;
  const highest = { count: 0, percent: 0 };
  return sizes.map((size) => {
    const [, digits, percentSign] = /^\s*(\d{1,9}) ?(%?)\s*$/.exec(size) ?? [];
    const value = Number(digits);
    const unit = percentSign ? "percent" : "count";
    if (!value || (percentSign && value > 100)) return { problem: "Give a count, or 1% to 100%" };
    if (value < highest[unit]) return { problem: "Lower than an earlier batch" };
    highest[unit] = value;
    const wanted = percentSign ? Math.ceil((targetSize * value) / 100) : value;
    replicas = Math.max(replicas, Math.min(targetSize, wanted));
    return { replicas };
  });
}

export function shareOf(batch: Draft, member: string): string {
  // A member may be called "constructor".
  return batch.shares && Object.hasOwn(batch.shares, member) ? batch.shares[member]! : "";
}

/** Returns what is plainly wrong with the batch at an index. The server judges the rest. */
export function typingFaults(drafts: Draft[], index: number): Fault[] {
  const batch = drafts[index]!;
  const soFar = drafts.slice(0, index + 1);
  const problemOf = (sizeOf: (batch: Draft) => string): string | undefined =>
    resolve(soFar.map(sizeOf), 1).at(-1)?.problem;
  const problems: Record<string, string | undefined> = {};
  if (batch.shares) {
    const { members } = groupInputOf(batch);
    if (members.length === 0) problems.members = "Give at least one member a size";
    for (const { member } of members) problems[`members[${member}]`] = problemOf((each) => shareOf(each, member));
  } else {
    problems.replicas = problemOf(({ size }) => size);
  }
  if (!/^\s*\d{0,9}\s*$/.test(batch.bake)) problems.bakeSeconds = "Give the bake in whole seconds";
  if (!/^\s*(\d{0,2}|100)\s*$/.test(batch.weight)) problems.weight = "Give a weight from 0 to 100";
  return Object.entries(problems).flatMap(([field, message]) => (message ? [{ field, message }] : []));
}

export function isValid(drafts: Draft[]): boolean {
  return drafts.every((_, index) => typingFaults(drafts, index).length === 0);
}

function fieldsOf(error: Partial<ApiError> | null | undefined): ApiError["fields"] {
  return error?.fields ?? [];
}

/** Returns the server's faults at or beneath a path, each with the rest of its path as its field. */
export function serverFaults(error: Error | null | undefined, path: string): Fault[] {
  return fieldsOf(error)
    .filter((fault) => fault.path === path || [".", "["].some((next) => fault.path.startsWith(path + next)))
    .map((fault) => ({ field: fault.path.slice(path.length).replace(/^\./, ""), message: fault.message }));
}

/** Whether the editor shows all of an error, so that its form need not. */
export function isAboutBatches(error: Error | null | undefined, path = "batches"): boolean {
  const shown = serverFaults(error, path).length;
  return shown > 0 && shown === fieldsOf(error).length;
}
