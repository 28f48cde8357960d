import type { RevisionFactsFragment, WorkloadPodFragment } from "../generated/graphql";
import { useParameter } from "../parts/Filters";
import { plural } from "../parts/format";
import { Badge } from "../parts/Marks";
import { Card, Empty, ErrorNotice, Loading } from "../parts/Page";
import { Paged } from "../parts/Pager";
import { Ago } from "../parts/time";
import { Segments } from "../start/Field";

export function isFailing({ ready, terminating, reason }: WorkloadPodFragment): boolean {
  return !ready && !terminating && Boolean(reason);
}

function PodBadge({ pod }: { pod: WorkloadPodFragment }): React.JSX.Element {
  if (pod.terminating) return <Badge tone="idle">Terminating</Badge>;
  if (pod.ready) return <Badge tone="good">Ready</Badge>;
  return isFailing(pod) ? <Badge tone="bad">{pod.reason}</Badge> : <Badge tone="busy">Not ready</Badge>;
}

export function Pods(props: {
  pods?: WorkloadPodFragment[];
  error?: Error;
  revisions: RevisionFactsFragment[];
}): React.JSX.Element {
  const { pods, error, revisions } = props;
  const [filter, setFilter] = useParameter("pods");
  const onlyFailing = filter === "failing";
  const failing = pods?.filter(isFailing) ?? [];
  const shown = onlyFailing ? failing : [...failing, ...(pods ?? []).filter((pod) => !isFailing(pod))];
  const numbers = new Map(revisions.map(({ hash, revision }) => [hash, revision]));
  const choice = pods && (
    <Segments
      label="Which pods"
      options={{ "": `All ${pods.length}`, failing: `Failing ${failing.length}` }}
      value={onlyFailing ? "failing" : ""}
      onChange={setFilter}
    />
  );
  return (
    <Card title="Pods" actions={choice}>
      {pods ? <ErrorNotice error={error} /> : <Loading error={error} />}
      {pods && shown.length === 0 && <Empty>{pods.length > 0 ? "No pod is failing." : "There are no pods."}</Empty>}
      <Paged key={filter} items={shown} size={10}>
        {(page) => (
          <ul className="rows flat with-end">
            {page.map((pod) => (
              <Row key={pod.name} pod={pod} revision={numbers.get(pod.revision)} />
            ))}
          </ul>
        )}
      </Paged>
    </Card>
  );
}

function Row({ pod, revision }: { pod: WorkloadPodFragment; revision?: number }): React.JSX.Element {
  const facts = [revision && `revision ${revision}`, pod.node, pod.restarts > 0 && plural(pod.restarts, "restart")];
  return (
    <li>
      <div>
        {pod.name}
        <p className="muted small">
          {facts.filter(Boolean).map((fact) => `${fact} · `)}
          <Ago at={pod.createdAt} />
        </p>
      </div>
      <PodBadge pod={pod} />
    </li>
  );
}
