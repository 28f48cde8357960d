import { useLocation } from "wouter";
import { request } from "../api/request";
import { useMissingRole } from "../api/rights";
import type { CreateRolloutInput, RevisionFactsFragment, WholePlanFragment } from "../generated/graphql";
import { isWorkload, roleFor } from "../kinds";
import { useDraft } from "../parts/draft";
import { ChangeCard } from "../start/ChangeCard";
import { RecordCard } from "../start/CommonFields";
import { batchesOf, blank, changedImages, type Entries, planInput, typingFaults } from "../start/entries";
import { type Intent, useIntent } from "../start/intent";
import { PlanCard } from "../start/PlanCard";
import { effectOf, Proposal } from "../start/Proposal";
import { createRollout } from "../start/queries";
import { StartForm } from "../start/StartForm";
import { useSubmission } from "../start/useSubmission";
import { rolloutAsCurl } from "./curl";
import { isValid } from "./plan";
import { pathOf } from "./status";
import { idOf, type Target } from "./targets";

function changeInput(intent: Intent, entries: Entries, target: Target): Partial<CreateRolloutInput> {
  switch (intent.action) {
    case "release":
      return { images: changedImages(entries.images, target) };
    case "restart":
      return { restart: true };
    case "rollback":
      return { toRevision: intent.revision?.revision, imagesOnly: entries.imagesOnly || undefined };
  }
}

function whyIncomplete(input: CreateRolloutInput, entries: Entries, target: Target): string | undefined {
  if (target.rollout && !input.supersede) {
    return isWorkload(target) ? "Supersede the live rollout, or wait for its end." : "Wait for the live rollout's end.";
  }
  if (input.images?.length === 0) return "Change an image first.";
  if (!input.images && !input.restart && !input.toRevision) return "Choose a revision first.";
  return isValid(batchesOf(entries, target) ?? []) ? undefined : "Mend the batches first.";
}

/** Starts a release, a restart or a move to an earlier revision. Only a workload has revisions and a plan. */
export function RolloutForm(props: {
  namespace: string;
  target: Target;
  revisions?: RevisionFactsFragment[];
  plan?: WholePlanFragment;
}): React.JSX.Element {
  const { namespace, target, revisions = [], plan } = props;
  const [, navigate] = useLocation();
  const { draft: entries, change: edit, edited, reset } = useDraft(`rollout ${namespace}/${idOf(target)}`, blank);
  const intent = useIntent(target, revisions);
  const input: CreateRolloutInput = {
    namespace,
    target: { kind: target.kind, name: target.name },
    ...changeInput(intent, entries, target),
    supersede: intent.supersede || undefined,
    ...planInput(entries, target),
  };
  const submission = useSubmission({
    input,
    facts: [target, plan, revisions.find(({ stable }) => stable)?.hash],
    send: async (input, key, dryRun) => (await request(createRollout, { input, key, dryRun })).started,
    effectOf,
    onStarted(rollout) {
      reset();
      navigate(pathOf(rollout));
    },
  });
  return (
    <StartForm
      noun="rollout"
      submission={submission}
      typingFaults={typingFaults(entries)}
      missingRole={useMissingRole(namespace, roleFor(input))}
      incomplete={whyIncomplete(input, entries, target)}
      curl={rolloutAsCurl({ ...input, ...submission.preview?.override })}
      onDiscard={edited ? () => reset() : undefined}
      pathOf={pathOf}
      describe={(rollout) => <Proposal rollout={rollout} />}
    >
      <ChangeCard {...{ namespace, target, revisions, intent, entries, edit }} />
      <PlanCard {...{ target, plan, entries, edit }} />
      <RecordCard entries={entries} edit={edit} />
    </StartForm>
  );
}
