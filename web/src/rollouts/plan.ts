import type { BatchInput, CheckInput, StepFragment } from "../generated/graphql";

/** A batch as it is being typed. */
export interface Draft {
  id: number;
  size: string;
  bake: string;
  pause: boolean;
  /** The editor does not change checks, and must not lose them. */
  checks: CheckInput[];
  /** Nor a DaemonSet's choice of nodes. */
  nodeSelector?: BatchInput["nodeSelector"];
  /** Nor which requests go to the new revision. */
  weight?: number;
  match?: BatchInput["match"];
}

let nextId = 0;

export function draft(size: string, more: Partial<Draft> = {}): Draft {
  return { id: nextId++, size, bake: "", pause: false, checks: [], ...more };
}

export function draftOf(batch: StepFragment): Draft {
  const checks = batch.checks.map(({ name, http, prometheus, intervalSeconds, timeoutSeconds, failureThreshold }) => ({
    name,
    http,
    prometheus,
    intervalSeconds,
    timeoutSeconds,
    failureThreshold,
  }));
  const match = batch.match.map(({ headers }) => ({
    headers: headers.map(({ name, value, type }) => ({ name, value, type })),
  }));
  return draft(String(batch.replicas), {
    bake: batch.bakeSeconds ? String(batch.bakeSeconds) : "",
    pause: batch.pause,
    checks,
    nodeSelector: batch.nodeSelector.length ? batch.nodeSelector.map(({ key, value }) => ({ key, value })) : undefined,
    weight: batch.weight ?? undefined,
    match: match.length ? match : undefined,
  });
}

export function inputOf({ size, bake, pause, checks, nodeSelector, weight, match }: Draft): BatchInput {
  const replicas = size.replaceAll(" ", "");
  return {
    replicas: /^\d+$/.test(replicas) ? Number(replicas) : replicas,
    nodeSelector,
    weight,
    match,
    pause: pause || undefined,
    bakeSeconds: Number(bake) || undefined,
    checks: checks.length ? checks : undefined,
  };
}

export function same(a: Draft[], b: Draft[]): boolean {
  return JSON.stringify(a.map(inputOf)) === JSON.stringify(b.map(inputOf));
}

/** What a batch comes to: a number of pods or clusters, or else a problem with what was typed. */
export interface Resolved {
  replicas?: number;
  problem?: string;
}

/**
 * Resolves each batch as the server does. Of 10 pods, the batches 3, 25% and 20 have 3, 3 and 10: percentages round
 * up, and counts neither fall nor pass the target's size.
 */
export function resolve(drafts: Draft[], targetSize: number): Resolved[] {
  let replicas = 0;
  const highest = { count: 0, percent: 0 };
  return drafts.map((batch) => {
    const [, digits, percentSign] = /^\s*(\d{1,9}) ?(%?)\s*$/.exec(batch.size) ?? [];
    const value = Number(digits);
    const unit = percentSign ? "percent" : "count";
    if (!value || (percentSign && value > 100)) return { problem: "Give a count, or 1% to 100%" };
    if (value < highest[unit]) return { problem: "Lower than an earlier batch" };
    if (!/^\s*\d{0,9}\s*$/.test(batch.bake)) return { problem: "Give the bake in whole seconds" };
    highest[unit] = value;
    const wanted = percentSign ? Math.ceil((targetSize * value) / 100) : value;
    replicas = Math.max(replicas, Math.min(targetSize, wanted));
    return { replicas };
  });
}

export function isValid(drafts: Draft[]): boolean {
  return resolve(drafts, 1).every(({ problem }) => !problem);
}
