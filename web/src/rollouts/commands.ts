import { request } from "../api/request";
import type { SummaryFragment } from "../generated/graphql";
import { ask } from "../parts/Confirm";
import { imageList } from "../parts/format";
import * as api from "./queries";
import { hasEnded, isHeldByRule, isStalled, pathOf } from "./status";

export interface Command {
  label: string;
  look?: "primary" | "warning";
  /** A command that only stops things is allowed from a page that is out of date. */
  stops?: boolean;
  /** Missing while the command does not apply. It may return an address to go to. */
  run?: () => Promise<string | void>;
}

/**
 * Returns the commands for a rollout as the page shows it. On the rollout's own page each command keeps its position,
 * so that none turns into its opposite under the pointer.
 */
export function commandsFor(shown: SummaryFragment, inList: boolean): Command[] {
  // A group steers its members, and takes only an abort through one.
  if (shown.group) return hasEnded(shown) || shown.phase === "RollingBack" ? [] : [abort(shown)];
  if (hasEnded(shown)) return !inList && canUndo(shown) ? [undo(shown)] : [];
  if (shown.phase === "RollingBack") return [];
  if (!inList) return [proceed(shown, inList), pause(shown), promote(shown), abort(shown)];
  return [waitsForResume(shown) ? proceed(shown, inList) : pause(shown), abort(shown)];
}

function waitsForResume(shown: SummaryFragment): boolean {
  return shown.phase === "Paused" && !isHeldByRule(shown);
}

/** Lets a paused rollout go on, by whichever of retry, approve and resume applies. */
function proceed(shown: SummaryFragment, inList: boolean): Command {
  if (!waitsForResume(shown)) return { label: "Approve" };
  const atGate = shown.reason === "AwaitingApproval";
  const resumeLabel = atGate ? "Approve" : "Resume";
  const label = isStalled(shown) ? "Retry" : resumeLabel;
  return {
    label,
    look: "primary",
    async run() {
      // The rows of a list move, so a click there may have been meant for another rollout.
      if (inList) {
        const goOn = `${targetOf(shown)} go on ${shown.restart ? "restarting" : `to ${imagesOf(shown.images)}`}`;
        const needed = shown.batches[shown.currentBatch]?.approvalsNeeded ?? 0;
        const warning = needed > 1 ? `This is one of ${needed} approvals that let ${goOn}.` : `This lets ${goOn}.`;
        const confirmed = await confirm(label, shown, warning);
        if (!confirmed) return;
      }
      await failIfChanged(shown, (now) => now.reason !== shown.reason || now.currentBatch !== shown.currentBatch);
      if (isStalled(shown)) await request(api.retry, refOf(shown));
      else await request(api.resume, { ...refOf(shown), batch: atGate ? shown.currentBatch : undefined });
    },
  };
}

function pause(shown: SummaryFragment): Command {
  // A frozen rollout would go on by itself when the freeze ends.
  if (shown.phase === "Paused" && shown.reason !== "Frozen") return { label: "Pause" };
  return {
    label: "Pause",
    stops: true,
    async run() {
      await request(api.pause, refOf(shown));
    },
  };
}

function promote(shown: SummaryFragment): Command {
  return {
    label: "Promote",
    async run() {
      const warning = `This skips every remaining approval, bake and check of ${targetOf(shown)}.`;
      const confirmed = await confirm("Promote", shown, warning);
      if (!confirmed) return;
      // A promotion also lifts a failure, so it must not go through if the batch failed while the dialog was open.
      await failIfChanged(shown, (now) => isStalled(now) && !isStalled(shown));
      await request(api.promote, refOf(shown));
    },
  };
}

function abort(shown: SummaryFragment): Command {
  return {
    label: "Abort",
    look: "warning",
    stops: true,
    async run() {
      const others = shown.group ? `It aborts group ${shown.group}, so every other member goes back too. ` : "";
      const warning =
        `This moves ${targetOf(shown)} back to ${imageList(shown.previousImages) || "its stable template"}. ` +
        others +
        "An aborted rollout cannot be resumed.";
      const confirmed = await confirm("Abort", shown, warning);
      if (confirmed) await request(api.abort, refOf(shown));
    },
  };
}

function canUndo({ phase, previousImages, hasPatch }: SummaryFragment): boolean {
  return phase !== "RolledBack" && (previousImages.length > 0 || hasPatch);
}

function undo(shown: SummaryFragment): Command {
  return {
    label: "Undo",
    async run() {
      // A dry run tells what the target has now, which a later release may have changed.
      const preview = await request(api.undo, { ...refOf(shown), dryRun: true });
      const { images, previousImages, batches } = preview.undoRollout;
      const gates = batches.some((batch) => batch.pause) ? "through the gates of its policy" : "with no gate";
      const warning =
        `This moves all of ${targetOf(shown)} from ${imagesOf(previousImages)} to ${imagesOf(images)}, ` +
        `${gates}. It also takes back every change made after ${shown.name}.`;
      const confirmed = await confirm("Undo", shown, warning);
      if (!confirmed) return;
      const started = await request(api.undo, { ...refOf(shown), dryRun: false });
      return pathOf({ namespace: shown.namespace, name: started.undoRollout.name });
    },
  };
}

function confirm(verb: string, rollout: SummaryFragment, warning: string): Promise<boolean> {
  return ask(`${verb} ${rollout.name}?`, warning, verb);
}

/** Reads the rollout afresh, and throws if the person has decided on a state that no longer holds. */
async function failIfChanged(shown: SummaryFragment, hasChanged: (now: SummaryFragment) => boolean): Promise<void> {
  const { rollout } = await request(api.current, refOf(shown));
  if (rollout && hasChanged(rollout)) throw new Error(`The rollout has changed since you looked. ${rollout.message}`);
}

function refOf({ namespace, name }: SummaryFragment): { namespace: string; name: string } {
  return { namespace, name };
}

function targetOf({ namespace, target }: SummaryFragment): string {
  return `${target.kind} ${target.name} in ${namespace}`;
}

function imagesOf(images: { image: string }[]): string {
  return imageList(images) || "another template";
}
