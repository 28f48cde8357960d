import { Link, useSearchParams } from "wouter";
import type { WorkloadDetailsFragment } from "../generated/graphql";
import { anyKindInWords, isWorkload } from "../kinds";
import { Card, Empty, ErrorNotice, Loading, Page } from "../parts/Page";
import { NamespaceField, TargetOptions, useChoices } from "../start/choices";
import { useRolloutsOf, useWorkload, type WorkloadRef } from "../workloads/load";
import { Obstacle } from "../workloads/Obstacle";
import { workloadPath } from "../workloads/paths";
import { Rejected } from "./Rejected";
import { RolloutForm } from "./RolloutForm";
import { idOf, type Target } from "./targets";

export function NewRolloutPage(): React.JSX.Element {
  const choices = useChoices();
  const { namespace, targets, error } = choices;
  const [parameters, setParameters] = useSearchParams();
  const targetId = parameters.get("target") ?? "";
  const target = targets?.find((candidate) => idOf(candidate) === targetId);
  // The rest of the address, such as a revision, was meant for the earlier target.
  const choose = (choice: Record<string, string>): void => setParameters(choice, { replace: true });
  const about = (
    <>
      Of one target. <Link href={`/groups/new?${new URLSearchParams({ namespace })}`}>A group</Link> releases several
      together.
    </>
  );
  return (
    <Page title="New rollout" about={about}>
      <Card title="Target">
        {choices.namespaces ? (
          <>
            <div className="fields">
              <NamespaceField choices={choices} onChange={(namespace) => choose({ namespace })} />
              <label>
                What to change
                <select
                  value={target ? targetId : ""}
                  disabled={!targets?.length}
                  onChange={(event) => choose({ namespace, target: event.target.value })}
                >
                  <option value="">Choose…</option>
                  <TargetOptions targets={targets} />
                </select>
              </label>
            </div>
            <ErrorNotice error={error} />
          </>
        ) : (
          <Loading error={error} />
        )}
        {target && isWorkload(target) && (
          <>
            <p className="small">
              <Link href={workloadPath({ namespace, ...target })}>Its revisions, pods and policy</Link>
            </p>
            <Rejected namespace={namespace} target={target} />
          </>
        )}
        {namespace && targets && !target && (targetId || targets.length === 0) && (
          <Empty>
            {namespace} has no {targetId.replace("/", " ") || anyKindInWords()}.
          </Empty>
        )}
      </Card>
      {target && <Form key={`${namespace}/${targetId}`} namespace={namespace} target={target} />}
    </Page>
  );
}

function Form({ namespace, target }: { namespace: string; target: Target }): React.JSX.Element {
  if (isWorkload(target)) return <WorkloadForm namespace={namespace} kind={target.kind} name={target.name} />;
  return <RolloutForm namespace={namespace} target={target} />;
}

/** A change is made to the stable template, so during a rollout the fields start from its images and not the spec's. */
function targetOf(workload: WorkloadDetailsFragment): Target {
  const { kind, name, replicas, rollout, policy } = workload;
  const stable = rollout ? workload.revisions?.nodes.find((revision) => revision.stable) : undefined;
  const containers = stable?.images.map(({ container, image }) => ({ name: container, image })) ?? workload.containers;
  return { kind, name, replicas, rollout, policy, containers };
}

function WorkloadForm({ namespace, kind, name }: WorkloadRef): React.JSX.Element {
  const ref = { namespace, kind, name };
  const { data: workload, error } = useWorkload(ref, useRolloutsOf(ref).items?.[0]);
  if (!workload) return <Loading error={error} />;
  return (
    <>
      <Obstacle workload={workload} live={Boolean(workload.rollout)} />
      <RolloutForm
        namespace={namespace}
        target={targetOf(workload)}
        revisions={workload.revisions?.nodes}
        plan={workload.rolloutPolicy?.plan}
      />
    </>
  );
}
