import { Link, useLocation } from "wouter";
import type { RevisionFactsFragment, WorkloadDetailsFragment } from "../generated/graphql";
import { imageList, plural } from "../parts/format";
import { Badge } from "../parts/Marks";
import { Card, Empty } from "../parts/Page";
import { Paged } from "../parts/Pager";
import { Ago } from "../parts/time";
import { pathOf } from "../rollouts/status";
import { newRolloutPath } from "../rollouts/targets";
import { useWhyNoRollout } from "./status";

export function Revisions({ workload }: { workload: WorkloadDetailsFragment }): React.JSX.Element {
  const revisions = workload.revisions?.nodes.toReversed() ?? [];
  return (
    <Card title="Revisions">
      {revisions.length === 0 && <Empty>Kubernetes has no revision of it yet.</Empty>}
      {!revisions.some(({ rejected }) => rejected) && <DeletedRejection workload={workload} />}
      <Paged items={revisions} size={6}>
        {(page) => (
          <ul className="rows flat with-end">
            {page.map((revision) => (
              <Row key={revision.hash} workload={workload} revision={revision} />
            ))}
          </ul>
        )}
      </Paged>
    </Card>
  );
}

/** A rejected template is in the spec, also where Kubernetes no longer has a revision of it. */
function DeletedRejection({ workload }: { workload: WorkloadDetailsFragment }): React.ReactNode {
  const { namespace, rejectedBy, rejectedRevision, rejectedContainers } = workload;
  if (!rejectedBy) return null;
  return (
    <div>
      <strong>{rejectedRevision ? `Revision ${rejectedRevision}` : "Not numbered"}</strong>{" "}
      <Badge tone="warn">Rejected</Badge> <code>{imageList(rejectedContainers ?? [])}</code>
      <p className="muted small">
        No pods · by <Link href={pathOf({ namespace, name: rejectedBy })}>{rejectedBy}</Link>
      </p>
    </div>
  );
}

function Row(props: { workload: WorkloadDetailsFragment; revision: RevisionFactsFragment }): React.JSX.Element {
  const { workload, revision } = props;
  const { rollout, replicas, readyReplicas } = revision;
  const [, navigate] = useLocation();
  const whyOff = useWhyNoRollout(workload);
  const isLive = Boolean(rollout) && rollout === workload.rollout && !revision.stable;
  const form = newRolloutPath(workload, { action: "rollback", revision: String(revision.revision) });
  return (
    <li>
      <div>
        <strong>Revision {revision.revision}</strong> {revision.stable && <Badge tone="good">Stable</Badge>}
        {revision.rejected && <Badge tone="warn">Rejected</Badge>}
        {isLive && <Badge tone="busy">In rollout</Badge>} <code>{imageList(revision.images)}</code>
        <p className="muted small">
          {replicas > 0 ? `${readyReplicas} of ${plural(replicas, "pod")} ready` : "No pods"} ·{" "}
          <Ago at={revision.createdAt} />
          {rollout && (
            <>
              {" · by "}
              <Link href={pathOf({ namespace: workload.namespace, name: rollout })}>{rollout}</Link>
            </>
          )}
        </p>
      </div>
      {!revision.stable && !revision.rejected && !isLive && (
        <button disabled={Boolean(whyOff)} title={whyOff} onClick={() => navigate(form)}>
          Roll back to {revision.revision}
        </button>
      )}
    </li>
  );
}
