import { useLive } from "../api/live";
import { Actions } from "../editor/Actions";
import type { Ref } from "../editor/kind";
import { graphql } from "../generated";
import type { OnePolicySubscription } from "../generated/graphql";
import { humanize } from "../parts/format";
import { Card, MissingPage, Page } from "../parts/Page";
import { Facts } from "../parts/Facts";
import { policyKind } from "./kind";
import { Plan } from "./Plan";
import { Rules } from "./Rules";
import { describeSelection, PolicyBadge, templateChanges } from "./status";
import { Workloads } from "./Workloads";

type Policy = NonNullable<OnePolicySubscription["changed"]>;

const onePolicy = graphql(`
  subscription OnePolicy($namespace: String!, $name: String!) {
    changed: rolloutPolicyChanged(namespace: $namespace, name: $name) {
      ...PolicyStatus
      ...PolicyWorkloads
      plan {
        ...PolicyPlan
      }
      rules {
        ...PolicyRules
      }
      notify {
        secretRef {
          name
        }
        format
        events
      }
    }
  }
`);

export function PolicyPage(ref: Ref): React.JSX.Element {
  const { items, error } = useLive(onePolicy, ref);
  const policy = items?.[0];
  if (!policy) return <MissingPage {...ref} noun="policy" loaded={Boolean(items)} error={error} />;
  return (
    <Page
      title={policy.name}
      about={`${policy.namespace} · selects ${describeSelection(policy)}`}
      actions={<Actions kind={policyKind} object={policy} />}
    >
      <section className="card status" aria-label="Status">
        <div role="status">
          <PolicyBadge policy={policy} />
          <p>{templateChanges[policy.onTemplateChange]}</p>
        </div>
        <Conditions policy={policy} />
      </section>
      <Card title="Plan">
        <Plan plan={policy.plan} />
      </Card>
      <div className="pair">
        <Card title="Rules">
          <Rules rules={policy.rules} />
          {policy.rules && policy.onTemplateChange === "Allow" && (
            <p className="notice warn small">
              They hold only for rollouts. Anyone who may write a workload can change its template without one.
            </p>
          )}
        </Card>
        <Receivers policy={policy} />
      </div>
      <Workloads policy={policy} />
    </Page>
  );
}

function Conditions({ policy }: { policy: Policy }): React.JSX.Element {
  const holding = policy.conditions.filter(({ status }) => status === "True");
  if (holding.length === 0) return <p className="muted small">The controller has yet to act on this spec.</p>;
  return <Facts facts={Object.fromEntries(holding.map((c) => [c.type, c.message || humanize(c.reason)]))} />;
}

function Receivers({ policy }: { policy: Policy }): React.JSX.Element {
  return (
    <Card title="Receivers">
      {policy.notify.length === 0 && <p className="muted">Nobody is told about its rollouts.</p>}
      <ul>
        {policy.notify.map(({ secretRef, format, events }, i) => (
          <li key={i}>
            Secret <code>{secretRef.name}</code>, as {format}
            <p className="muted small">{events.map(humanize).join(", ") || "Every event"}</p>
          </li>
        ))}
      </ul>
    </Card>
  );
}
