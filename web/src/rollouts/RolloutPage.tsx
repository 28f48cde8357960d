import { useState } from "react";
import { Link } from "wouter";
import { useLive } from "../api/live";
import { useLack } from "../api/rights";
import type { DetailsFragment, SummaryFragment } from "../generated/graphql";
import { Ago, Bar } from "../parts/Marks";
import { Card, Missing, Page } from "../parts/Page";
import { ClusterGrid } from "../placements/ClusterGrid";
import { Controls } from "./Controls";
import { PodGrid } from "./PodGrid";
import { oneRollout } from "./queries";
import { Resize } from "./Resize";
import { hasEnded, messageOf, pathOf, plainly, roleFor, Standing, standing } from "./standing";
import { Timeline } from "./Timeline";

export function RolloutPage(ref: { namespace: string; name: string }): React.JSX.Element {
  const { items, error } = useLive(oneRollout, ref);
  const rollout = items?.[0];
  if (!rollout) return <Missing {...ref} noun="rollout" loaded={Boolean(items)} error={error} />;
  const about = (
    <>
      {rollout.namespace} · {rollout.target.kind} {rollout.target.name} · created <Ago at={rollout.createdAt} />
      {rollout.undoOf && <> · undoes <Link href={pathOf({ ...ref, name: rollout.undoOf })}>{rollout.undoOf}</Link></>}
    </>
  );
  const placed = rollout.target.kind === "Placement";
  const cause = plainly(rollout.message);
  const warnings = rollout.conditions.filter(({ type, status }) => status === "True" && (type === "UnapprovedSpread" || type === "RulesDiffer"));
  return (
    <Page title={rollout.name} about={about} actions={<Controls rollout={rollout} />}>
      <section className={`card status ${standing(rollout).tone}`} aria-label="Status">
        <div role="status">
          <Standing rollout={rollout} /> {cause && <strong>{cause}</strong>}
          <p>{messageOf(rollout)}</p>
        </div>
        {warnings.map(({ type, message }) => <p key={type} className="notice warn">{message}</p>)}
        <Images rollout={rollout} />
        <Bar done={rollout.updatedReadyReplicas} coming={rollout.updatedReplicas - rollout.updatedReadyReplicas} of={rollout.replicas} unit="updated and ready" />
      </section>
      <Batches rollout={rollout} />
      <div className={placed ? "stack" : "pair"}>
        {placed ? <ClusterGrid namespace={ref.namespace} name={rollout.target.name} /> : <PodGrid rollout={rollout} />}
        <History rollout={rollout} />
      </div>
    </Page>
  );
}

export function Images({ rollout }: { rollout: SummaryFragment }): React.JSX.Element {
  return (
    <ul className="images">
      {rollout.images.map(({ container, image }) => (
        <li key={container}>
          <span className="muted">{container}</span> <code>{rollout.previousImages.find((old) => old.container === container)?.image ?? "none"}</code>
          {" → "}<code className="new">{image}</code>
        </li>
      ))}
      {rollout.hasPatch && <li className="muted">It patches the pod template.</li>}
    </ul>
  );
}

function Batches({ rollout }: { rollout: DetailsFragment }): React.JSX.Element {
  const [editing, setEditing] = useState(false);
  const lack = useLack(rollout.namespace, roleFor(rollout));
  const editable = !editing && !hasEnded(rollout) && rollout.phase !== "RollingBack";
  return (
    <Card title="Batches" actions={editable && <button disabled={!!lack} title={lack} onClick={() => setEditing(true)}>Edit batches</button>}>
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
            <span className="muted small"><Ago at={entry.at} /></span>
            <span>
              <strong>{entry.action}</strong>{entry.batch != null && ` batch ${entry.batch}`} <span className="muted">by {entry.actor}</span>
              {entry.message && <p className="small">{entry.message}</p>}
            </span>
          </li>
        ))}
      </ol>
    </Card>
  );
}
