import type { GroupStepFragment, StepFragment } from "../generated/graphql";
import { hasEnded, isStalled, type ReleaseDetails, type Status } from "./status";

export type Step = StepFragment | GroupStepFragment;

/** The API also calls a batch Failed that an abort or a newer rollout has cut short. The history tells them apart. */
function hasFailure(release: ReleaseDetails): boolean {
  const latest = release.history.findLast(({ action }) => ["fail", "retry", "promote"].includes(action));
  return isStalled(release) || latest?.action === "fail";
}

export function batchStatus(release: ReleaseDetails, { state, gate }: Step): Status {
  if (state === "Succeeded") return { tone: "good", label: "Succeeded" };
  if (state === "Failed")
    return hasFailure(release) ? { tone: "bad", label: "Failed" } : { tone: "idle", label: "Stopped" };
  if (state === "Pending") {
    return { tone: "idle", label: hasEnded(release) || release.phase === "RollingBack" ? "Never started" : "Pending" };
  }
  if (gate === "Approval") return { tone: "warn", label: "Needs approval" };
  if (release.phase === "Paused") return { tone: "warn", label: "Paused" };
  if (state === "Waiting" && gate !== "Bake") return { tone: "warn", label: "Waiting" };
  return { tone: "busy", label: gate === "Bake" ? "Baking" : "Running" };
}
