import type { ChangeFragment, ProposalFragment } from "../generated/graphql";
import { formatDuration, plural } from "../parts/format";
import { Facts } from "../parts/Facts";
import { Images } from "../rollouts/Images";
import { Timeline } from "../rollouts/Timeline";
import { Changes } from "../workloads/Changes";
import { failureWords } from "./CommonFields";

/** A restart writes the time into the template, so its values differ from one dry run to the next. */
export function comparableChanges(of: { restart: boolean; changes?: ChangeFragment[] | null }): unknown {
  return of.restart ? of.changes?.map(({ path }) => path) : of.changes;
}

/** Returns what a person has agreed to in a preview. */
export function effectOf(rollout: ProposalFragment): unknown {
  const { images, previousImages, batches, traffic, rules, maxSurge, maxUnavailable, prewarm, keepWarm } = rollout;
  const plan = [batches, traffic, maxSurge, maxUnavailable, prewarm, keepWarm];
  return [comparableChanges(rollout), images, previousImages, plan, failureFacts(rollout), rules, rollout.supersedes];
}

export function failureFacts(
  of: Pick<ProposalFragment, "onFailure" | "progressDeadlineSeconds">,
): Record<string, string> {
  return {
    "On failure": failureWords[of.onFailure],
    Deadline: `${formatDuration(of.progressDeadlineSeconds)} without progress`,
  };
}

/** Shows the dry run of a rollout. */
export function Proposal({ rollout }: { rollout: ProposalFragment }): React.JSX.Element {
  const { traffic, supersedes } = rollout;
  return (
    <>
      {supersedes.length > 0 && <p className="notice warn">It ends the live rollout {supersedes.join(" and ")}.</p>}
      <Images rollout={rollout} />
      <Changes changes={rollout.changes ?? []} />
      <Timeline rollout={rollout} />
      <Facts
        facts={{
          Name: rollout.name,
          Plan: rollout.policy ? `That of policy ${rollout.policy}` : undefined,
          ...failureFacts(rollout),
          "Max surge": rollout.maxSurge,
          "Max unavailable": rollout.maxUnavailable,
          Route: traffic && `${traffic.httpRoute ?? traffic.grpcRoute}, to Service ${traffic.service}`,
          Prewarm: rollout.prewarm ? "Yes" : undefined,
          "Kept warm": rollout.keepWarm > 0 ? plural(rollout.keepWarm, "pod") : undefined,
        }}
      />
    </>
  );
}
