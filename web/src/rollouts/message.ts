import { plural } from "../parts/format";
import { isGroup, type Release } from "./status";

/** Batches count from 1 for people, and from 0 in the API. */
export function batchName(index: number): string {
  return `Batch ${index + 1}`;
}

/** Returns the API's message, except where that names the command "resume" or gives a time in UTC. */
export function messageOf(release: Release): string {
  const summary = summaryOfWait(release);
  return summary ? `${summary} ${release.remarks}`.trim() : release.message;
}

function summaryOfWait(release: Release): string | undefined {
  const { reason, currentBatch, batches, freeze } = release;
  const batch = batches[currentBatch];
  const name = batchName(currentBatch);
  const waitsInGroup = !isGroup(release) && release.group && ["AwaitingApproval", "PausedByUser"].includes(reason);
  if (waitsInGroup) return `It waits with its group ${release.group}.`;
  if (reason === "AwaitingApproval") return `${name} ${approvalsOf(batch)}`;
  if (reason === "PausedByUser") return `${name} is paused. Resume to go on, or abort.`;
  if (reason === "Frozen" && freeze) {
    const end = new Date(freeze.until).toLocaleString();
    return `No batch starts until ${end}, when the freeze ${freeze.name} of policy ${freeze.policy} ends.`;
  }
  if (reason !== "Baking" || !batch?.bakeEndsAt) return undefined;
  const until = new Date(batch.bakeEndsAt).toLocaleTimeString();
  const checks = batch.checks.length > 0 ? ", and its checks must pass" : "";
  return `${name} bakes until ${until}${checks}.`;
}

function approvalsOf(batch?: Release["batches"][number]): string {
  if (!batch || (batch.approvals.length === 0 && batch.approvalsNeeded <= 1)) {
    return "waits for approval. Approve to go on, or abort.";
  }
  const actors = batch.approvals.map(({ actor }) => actor).join(", ");
  if (actors) return `is approved by ${actors}, and waits for ${plural(batch.approvalsNeeded, "more approval")}.`;
  return `waits for ${plural(batch.approvalsNeeded, "approval")}.`;
}

const explanations: Record<string, string> = {
  ImagePullBackOff: "The image cannot be pulled. Check its name and tag, and the registry's credentials.",
  CrashLoopBackOff: "The new containers start and then exit. Their logs say why.",
  OOMKilled: "The new containers run out of memory.",
  Unschedulable: "No node has room for the new pods, or none fits their constraints.",
  QuotaExceeded: "The namespace's quota has no room for more pods.",
  CreateContainerConfigError: "A Secret or ConfigMap that the new pods need is missing.",
  NotReady: "The new pods do not become ready.",
};

/** Puts the cause of a rollout's trouble into plain words. */
export function explainCause({ cause }: Release): string | undefined {
  return explanations[cause];
}
