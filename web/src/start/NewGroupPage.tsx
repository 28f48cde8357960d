import { useLocation, useSearchParams } from "wouter";
import { request } from "../api/request";
import { useMissingRole } from "../api/rights";
import type { CreateRolloutGroupInput } from "../generated/graphql";
import { roleFor } from "../kinds";
import { useDraft } from "../parts/draft";
import { Card, ErrorNotice, Loading, Page } from "../parts/Page";
import { groupAsCurl } from "../rollouts/curl";
import { isValid } from "../rollouts/plan";
import type { Target } from "../rollouts/targets";
import { groupPath } from "../rollouts/status";
import { NamespaceField, useChoices } from "./choices";
import { commonFaults } from "./common";
import { Batches, FailureFields, RecordCard } from "./CommonFields";
import { blankGroup, groupBatchesOf, type GroupEntries, groupInput, targetOf } from "./group";
import { groupEffectOf, GroupProposal } from "./GroupProposal";
import { MembersCard } from "./MembersCard";
import { createGroup } from "./queries";
import { StartForm } from "./StartForm";
import { useSubmission } from "./useSubmission";

export function NewGroupPage(): React.JSX.Element {
  const choices = useChoices();
  const { namespace, targets, error } = choices;
  const [, setParameters] = useSearchParams();
  return (
    <Page title="New group" about="It releases several targets of one namespace together: all of them, or none.">
      <Card title="Where">
        {choices.namespaces ? (
          <>
            <div className="fields">
              <NamespaceField
                choices={choices}
                onChange={(namespace) => setParameters({ namespace }, { replace: true })}
              />
            </div>
            <ErrorNotice error={error} />
          </>
        ) : (
          <Loading error={error} />
        )}
      </Card>
      {namespace && targets && <GroupForm key={namespace} namespace={namespace} targets={targets} />}
    </Page>
  );
}

function whyIncomplete({ members }: CreateRolloutGroupInput, entries: GroupEntries): string | undefined {
  if (members.length === 0) return "Add a member first.";
  const unchanged = members.find(({ images }) => images?.length === 0);
  if (unchanged) return `Change an image of ${unchanged.name} first, or remove it.`;
  return isValid(groupBatchesOf(entries)) ? undefined : "Mend the batches first.";
}

function GroupForm({ namespace, targets }: { namespace: string; targets: Target[] }): React.JSX.Element {
  const [, navigate] = useLocation();
  const { draft: entries, change: edit, edited, reset } = useDraft(`group ${namespace}`, blankGroup);
  const { members } = entries;
  const input = groupInput(namespace, entries, targets);
  const role = members.some((member) => roleFor(member) === "admin") ? "admin" : "operator";
  const submission = useSubmission({
    input,
    facts: members.map((member) => targetOf(member, targets)),
    send: async (input, key, dryRun) => (await request(createGroup, { input, key, dryRun })).started,
    effectOf: groupEffectOf,
    onStarted(group) {
      reset();
      navigate(groupPath(group));
    },
  });
  return (
    <StartForm
      noun="group"
      submission={submission}
      typingFaults={commonFaults(entries)}
      missingRole={useMissingRole(namespace, role)}
      incomplete={whyIncomplete(input, entries)}
      curl={groupAsCurl({ ...input, ...submission.preview?.override })}
      onDiscard={edited ? () => reset() : undefined}
      pathOf={groupPath}
      describe={(group) => <GroupProposal group={group} />}
    >
      <MembersCard entries={entries} edit={edit} targets={targets} />
      {members.length > 0 && (
        <Card title="Plan">
          <Batches
            drafts={groupBatchesOf(entries)}
            members={members.map(({ name }) => name)}
            onChange={(batches) => edit({ batches })}
          />
          <div className="fields">
            <FailureFields entries={entries} edit={edit} fallback="Default" />
          </div>
        </Card>
      )}
      <RecordCard entries={entries} edit={edit} />
    </StartForm>
  );
}
