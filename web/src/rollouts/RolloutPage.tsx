import { useState } from "react";
import { Link } from "wouter";
import { useLive } from "../api/live";
import { useMissingRole } from "../api/rights";
import type { DetailsFragment } from "../generated/graphql";
import { isWorkload, roleFor, unitOf } from "../kinds";
import { Bar } from "../parts/Marks";
import { Ago } from "../parts/time";
import { Card, MissingPage, Page } from "../parts/Page";
import { ClusterGrid } from "../placements/ClusterGrid";
import { Controls } from "./Controls";
import { Images } from "./Images";
import { explainCause, messageOf } from "./message";
import { PodGrid } from "./PodGrid";
import { oneRollout } from "./queries";
import { Rejected } from "./Rejected";
import { Resize } from "./Resize";
import { hasEnded, pathOf, RolloutBadge, statusOf } from "./status";
import { Timeline } from "./Timeline";
import { describeTraffic } from "./traffic";

const warningConditions = ["UnapprovedSpread", "RulesDiffer"];

export function RolloutPage(ref: { namespace: string; name: string }): React.JSX.Element {
  const { items, error } = useLive(oneRollout, ref);
  const rollout = items?.[0];
  if (!rollout) return <MissingPage {...ref} noun="rollout" loaded={Boolean(items)} error={error} />;
  const about = (
    <>
      {rollout.namespace} · {rollout.target.kind} {rollout.target.name} · created <Ago at={rollout.createdAt} />
      {rollout.undoOf && (
        <>
          {" "}
          · undoes <Link href={pathOf({ ...ref, name: rollout.undoOf })}>{rollout.undoOf}</Link>
        </>
      )}
      {rollout.supersededBy && (
        <>
          {" "}
          · superseded by <Link href={pathOf({ ...ref, name: rollout.supersededBy })}>{rollout.supersededBy}</Link>
        </>
      )}
      {rollout.group && ` · steered by group ${rollout.group}`}
      {rollout.policy && ` · plan of policy ${rollout.policy}`}
    </>
  );
  const countsClusters = unitOf(rollout.target) === "cluster";
  const cause = explainCause(rollout);
  const warnings = rollout.conditions.filter(
    ({ type, status }) => status === "True" && warningConditions.includes(type),
  );
  return (
    <Page title={rollout.name} about={about} actions={<Controls rollout={rollout} />}>
      <section className={`card status ${statusOf(rollout).tone}`} aria-label="Status">
        <div role="status">
          <RolloutBadge rollout={rollout} /> {cause && <strong>{cause}</strong>}
          <p>{messageOf(rollout)}</p>
        </div>
        {warnings.map(({ type, message }) => (
          <p key={type} className="notice warn">
            {message}
          </p>
        ))}
        {hasEnded(rollout) && isWorkload(rollout.target) && <Rejected {...rollout} />}
        <Images rollout={rollout} />
        <Bar
          done={rollout.updatedReadyReplicas}
          coming={rollout.updatedReplicas - rollout.updatedReadyReplicas}
          of={rollout.replicas}
          unit="updated and ready"
        />
        {rollout.traffic && !hasEnded(rollout) && <p className="small">{describeTraffic(rollout)}</p>}
      </section>
      <Batches rollout={rollout} />
      <div className={countsClusters ? "stack" : "pair"}>
        {countsClusters ? (
          <ClusterGrid namespace={ref.namespace} name={rollout.target.name} />
        ) : (
          <PodGrid rollout={rollout} />
        )}
        <History rollout={rollout} />
      </div>
    </Page>
  );
}

function Batches({ rollout }: { rollout: DetailsFragment }): React.JSX.Element {
  const [editing, setEditing] = useState(false);
  const missingRole = useMissingRole(rollout.namespace, roleFor(rollout));
  const editable = !editing && !rollout.group && !hasEnded(rollout) && rollout.phase !== "RollingBack";
  return (
    <Card
      title="Batches"
      actions={
        editable && (
          <button disabled={!!missingRole} title={missingRole} onClick={() => setEditing(true)}>
            Edit batches
          </button>
        )
      }
    >
      <Timeline rollout={rollout} />
      {editing && <Resize rollout={rollout} onDone={() => setEditing(false)} />}
    </Card>
  );
}

function History({ rollout }: { rollout: DetailsFragment }): React.JSX.Element {
  return (
    <Card title="History">
      <ol className="history" reversed>
        {rollout.history.toReversed().map((entry, i) => (
          <li key={rollout.history.length - i}>
            <span className="muted small">
              <Ago at={entry.at} />
            </span>
            <span>
              <strong>{entry.approval ? "approve" : entry.action}</strong>
              {entry.batch != null && ` batch ${entry.batch}`} <span className="muted">by {entry.actor}</span>
              {entry.message && <p className="small">{entry.message}</p>}
              {entry.reason && <p className="small">Reason: {entry.reason}</p>}
              {entry.override && (
                <p className="small">
                  Overrides {entry.override.rules.map(({ rule, policy }) => `${rule} of ${policy}`).join(", ")}
                </p>
              )}
            </span>
          </li>
        ))}
      </ol>
    </Card>
  );
}
