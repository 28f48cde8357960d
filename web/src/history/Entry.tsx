import { graphql } from "../generated";
import type { EntryFragment, PlannedStepFragment } from "../generated/graphql";
import { formatDuration } from "../parts/format";
import { Badge } from "../parts/Marks";

graphql(`
  fragment PlannedStep on BatchSummary {
    replicas
    members {
      member
      replicas
    }
    nodeSelector {
      key
      value
    }
    weight
    matchHeaders
    pause
    bakeSeconds
    checks
  }
`);

graphql(`
  fragment Overridden on RuleOverride {
    rules {
      policy
      rule
      freeze
    }
  }
`);

graphql(`
  fragment Entry on HistoryEntry {
    at
    actor
    action
    batch
    message
    reason
    approval
    override {
      ...Overridden
    }
    resize {
      before {
        ...PlannedStep
      }
      after {
        ...PlannedStep
      }
    }
  }
`);

/** Says who did what, and why. */
export function Entry({ entry }: { entry: EntryFragment }): React.JSX.Element {
  return (
    <div>
      <strong>{entry.approval ? "approve" : entry.action}</strong>
      {entry.batch != null && ` batch ${entry.batch + 1}`} <span className="muted">by {entry.actor}</span>
      {entry.message && <p className="small">{entry.message}</p>}
      {entry.reason && <p className="small">Reason: {entry.reason}</p>}
      {entry.override && (
        <p className="small">
          <Badge tone="warn">Overrides</Badge> {entry.override.rules.map(describeRule).join(", ")}
        </p>
      )}
      {entry.resize && (
        <dl className="facts small">
          <Plan title="Before" batches={entry.resize.before} />
          <Plan title="After" batches={entry.resize.after} />
        </dl>
      )}
    </div>
  );
}

function describeRule({ rule, policy, freeze }: { rule: string; policy: string; freeze?: string | null }): string {
  return `${rule} of ${policy}${freeze ? ` (${freeze})` : ""}`;
}

function Plan({ title, batches }: { title: string; batches: PlannedStepFragment[] }): React.JSX.Element {
  return (
    <div>
      <dt>{title}</dt>
      <dd>{batches.map(describeBatch).join(" → ")}</dd>
    </div>
  );
}

function describeBatch(batch: PlannedStepFragment): string {
  const size = batch.members?.map(({ member, replicas }) => `${member} ${replicas}`).join(" + ") ?? batch.replicas;
  const details = [
    ...batch.nodeSelector.map(({ key, value }) => `${key}=${value} first`),
    batch.weight != null && `${batch.weight}% of requests`,
    ...batch.matchHeaders.map((name) => `header ${name}`),
    batch.bakeSeconds > 0 && `${formatDuration(batch.bakeSeconds)} bake`,
    ...batch.checks.map((name) => `check ${name}`),
    batch.pause && "approval",
  ].filter(Boolean);
  return details.length > 0 ? `${size} (${details.join(", ")})` : String(size);
}
