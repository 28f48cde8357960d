import type { ReactNode } from "react";
import { askWithReason } from "../parts/Confirm";
import { imageList, plural } from "../parts/format";
import type { Overridable } from "../parts/override";
import { FailingPods } from "./FailingPods";
import { batchName, messageOf } from "./message";
import { startAfterPreview } from "./preview";
import * as requests from "./requests";
import {
  countedUnit,
  hasEnded,
  isGroup,
  isHeldByRule,
  isStalled,
  isSteerable,
  nounOf,
  type Release,
  type ReleaseDetails,
  siblingPath,
} from "./status";

export interface Command {
  label: string;
  look?: "primary" | "warning";
  /** A command that only stops things is allowed from a page that is out of date. */
  stops?: boolean;
  /** Missing while the command does not apply. It may return an address to go to. */
  run?: () => Promise<string | void>;
  /** Why a rule would refuse it, if that is why it has no run. */
  refusal?: string;
}

interface Setting {
  inList: boolean;
  overridable: Overridable;
  mayOverride: (policy: string) => boolean;
}

/**
 * Returns the commands for a rollout or a group as the page shows it. On its own page each command keeps its position,
 * so that none turns into its opposite under the pointer.
 */
export function commandsFor(shown: Release, setting: Setting): Command[] {
  const isMember = !isGroup(shown) && shown.group;
  if (hasEnded(shown)) return !setting.inList && !isMember && canUndo(shown) ? [undo(shown, setting)] : [];
  if (shown.phase === "RollingBack") return [];
  // A group steers its members, and takes only an abort through one.
  if (!isSteerable(shown)) return [abort(shown)];
  if (!setting.inList) return [proceed(shown, setting), pause(shown), promote(shown, setting), abort(shown)];
  const waitsForPerson = shown.phase === "Paused" && !isHeldByRule(shown);
  return [waitsForPerson ? proceed(shown, setting) : pause(shown), abort(shown)];
}

/** Lets a paused rollout go on, by whichever of retry, approve and resume applies. */
function proceed(shown: Release, setting: Setting): Command {
  if (isStalled(shown)) return lift(shown, "Retry", setting);
  if (shown.reason === "AwaitingApproval") return approve(shown, setting);
  // Only an override gets past a freeze.
  if (shown.reason === "Frozen" && shown.freeze && setting.mayOverride(shown.freeze.policy)) {
    return { ...lift(shown, "Resume", setting), look: undefined };
  }
  if (shown.phase === "Paused" && !isHeldByRule(shown)) return lift(shown, "Resume", setting);
  return { label: "Approve" };
}

function approve(shown: Release, { overridable, mayOverride }: Setting): Command {
  if (!shown.viewerCanApprove && !shown.rules.some(({ policy }) => mayOverride(policy))) return { label: "Approve" };
  return {
    label: "Approve",
    look: shown.viewerCanApprove ? "primary" : undefined,
    async run() {
      const asked = await readUnmoved(shown);
      const reason = await confirm("Approve", asked, describeApproval(asked), asked.failingReplicas === 0);
      if (reason === undefined) return;
      await overridable(async (override) => {
        failIfWorse(asked, await readUnmoved(shown));
        await requests.steer(shown, "resume", { batch: shown.currentBatch, reason, ...override });
      }, reason);
    },
  };
}

function describeApproval(release: ReleaseDetails): ReactNode {
  const { batches, currentBatch, replicas, updatedReadyReplicas } = release;
  const needed = batches[currentBatch]?.approvalsNeeded ?? 0;
  const next = batches[currentBatch + 1];
  const all = plural(replicas, countedUnit(release));
  return (
    <>
      <p>
        {needed > 1 ? `This is one of ${needed} approvals that let` : "This lets"} {goingOn(release)}. Now{" "}
        {updatedReadyReplicas} of {all} are updated and ready.{" "}
        {next ? `${batchName(next.index)} takes that to ${next.targetReplicas}.` : "This is the last batch."}
      </p>
      <FailingPods release={release} />
    </>
  );
}

/** Lifts a pause, a freeze or a failure. */
function lift(shown: Release, label: "Resume" | "Retry", { inList, overridable }: Setting): Command {
  return {
    label,
    look: "primary",
    async run() {
      // The rows of a list move, so a click there may have been meant for another rollout.
      const reason = inList ? await confirm(label, shown, `This lets ${goingOn(shown)}.`, true) : "";
      if (reason === undefined) return;
      await overridable(async (override) => {
        // A resume that came late would approve the gate that the rollout has reached meanwhile.
        await readUnmoved(shown);
        await requests.steer(shown, label === "Retry" ? "retry" : "resume", { reason, ...override });
      }, reason);
    },
  };
}

function pause(shown: Release): Command {
  // A frozen rollout would go on by itself when the freeze ends.
  if (shown.phase === "Paused" && shown.reason !== "Frozen") return { label: "Pause" };
  return { label: "Pause", stops: true, run: () => requests.steer(shown, "pause") };
}

/** Names a rule that the viewer cannot get a promotion past. The server may know of others. */
function whyNoPromotion(
  { rules, freeze, viewerApprovalRefusal }: Release,
  { mayOverride }: Setting,
): string | undefined {
  const binding = rules.filter(({ policy }) => !mayOverride(policy));
  for (const { policy, allowPromote, approvers } of binding) {
    if (!allowPromote) return `policy ${policy} does not allow it`;
    if (approvers && approvers.count > 1) return `policy ${policy} asks for ${approvers.count} approvals at each gate`;
  }
  if (freeze && !mayOverride(freeze.policy)) return `the freeze ${freeze.name} is in force`;
  const mayOverrideNone = rules.length > 0 && binding.length === rules.length;
  return viewerApprovalRefusal && mayOverrideNone ? "it would approve every gate" : undefined;
}

function promote(shown: Release, setting: Setting): Command {
  const { overridable } = setting;
  const why = whyNoPromotion(shown, setting);
  if (why) return { label: "Promote", refusal: `You cannot promote: ${why}.` };
  return {
    label: "Promote",
    async run() {
      const asked = await requests.readAfresh(shown);
      const warning = (
        <>
          <p>This skips every remaining approval, bake and check of {targetsOf(shown)}.</p>
          <FailingPods release={asked} />
        </>
      );
      const reason = await confirm("Promote", shown, warning);
      if (reason === undefined) return;
      await overridable(async (override) => {
        const now = await requests.readAfresh(shown);
        // A promotion also lifts a failure, so it must not go through if the batch failed while the dialog was open.
        if (isStalled(now) && !isStalled(shown)) throw changed(now, messageOf(now));
        failIfWorse(asked, now);
        await requests.steer(shown, "promote", { reason, ...override });
      }, reason);
    },
  };
}

function abort(shown: Release): Command {
  return {
    label: "Abort",
    look: "warning",
    stops: true,
    async run() {
      const warning = `${describeAbort(shown)} An aborted ${nounOf(shown)} cannot be resumed.`;
      const reason = await confirm("Abort", shown, warning);
      if (reason !== undefined) await requests.steer(shown, "abort", { reason });
    },
  };
}

function describeAbort(shown: Release): string {
  if (isGroup(shown)) return `This gives ${targetsOf(shown)} their previous templates back.`;
  const back = `This moves ${targetsOf(shown)} back to ${imageList(shown.previousImages) || "its stable template"}.`;
  return shown.group ? `${back} It aborts group ${shown.group}, so every other member goes back too.` : back;
}

function canUndo(shown: Release): boolean {
  return shown.phase !== "RolledBack" && (isGroup(shown) || shown.previousImages.length > 0 || shown.hasPatch);
}

function undo(shown: Release, { overridable }: Setting): Command {
  return {
    label: "Undo",
    async run() {
      const name = await startAfterPreview({
        title: `Undo ${shown.name}?`,
        verb: "Undo",
        warning: `This also takes back every change made after ${shown.name}.`,
        overridable,
        start: (why, dryRun) => requests.undo(shown, why, dryRun),
      });
      return name && siblingPath(shown, name);
    },
  };
}

/** Resolves to the reason that the person gave, or to undefined if they did not confirm. */
function confirm(verb: string, release: Release, content: ReactNode, isSafe = false): Promise<string | undefined> {
  return askWithReason({ title: `${verb} ${release.name}?`, content, verb, look: isSafe ? "primary" : "danger" });
}

function changed(release: Release, how: string): Error {
  return new Error(`The ${nounOf(release)} has changed since you looked. ${how}`);
}

/** Reads it afresh, and throws if it no longer waits where the person saw it. */
async function readUnmoved(shown: Release): Promise<ReleaseDetails> {
  const now = await requests.readAfresh(shown);
  if (now.reason !== shown.reason || now.currentBatch !== shown.currentBatch) throw changed(now, messageOf(now));
  return now;
}

/** Throws if the dialog that the person has confirmed did not tell all that holds now. */
function failIfWorse(asked: ReleaseDetails, now: ReleaseDetails): void {
  if (now.observedSpecHash !== asked.observedSpecHash) throw changed(now, "Its batches have been edited.");
  if (asked.failingReplicas === 0 && now.failingReplicas > 0) {
    throw changed(now, `Now failing: ${now.failing.map(({ name, cause }) => `${name} (${cause})`).join(", ")}.`);
  }
}

function targetsOf(release: Release): string {
  const targets = (isGroup(release) ? release.members : [release]).map(({ target }) => `${target.kind} ${target.name}`);
  return `${targets.length > 3 ? `${targets.length} targets` : targets.join(", ")} in ${release.namespace}`;
}

function goingOn(release: Release): string {
  const goOn = `${targetsOf(release)} go on`;
  if (isGroup(release)) return goOn;
  return release.restart ? `${goOn} restarting` : `${goOn} to ${imageList(release.images) || "another template"}`;
}
