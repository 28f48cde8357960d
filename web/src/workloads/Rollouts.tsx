import { Link } from "wouter";
import type { SummaryFragment } from "../generated/graphql";
import { Bar } from "../parts/Marks";
import { Card, Loading } from "../parts/Page";
import { Paged } from "../parts/Pager";
import { Ago } from "../parts/time";
import { Controls } from "../rollouts/Controls";
import { Images } from "../rollouts/Images";
import { messageOf } from "../rollouts/message";
import { pathOf, RolloutBadge } from "../rollouts/status";

export function LiveRollout({ rollout }: { rollout: SummaryFragment }): React.JSX.Element {
  return (
    <Card title="Live rollout" actions={<Controls rollout={rollout} inList />}>
      <div>
        <Link href={pathOf(rollout)} className="name">
          {rollout.name}
        </Link>{" "}
        <RolloutBadge rollout={rollout} />
        <p>{messageOf(rollout)}</p>
      </div>
      <Images rollout={rollout} />
      <Bar
        done={rollout.updatedReadyReplicas}
        coming={rollout.updatedReplicas - rollout.updatedReadyReplicas}
        of={rollout.replicas}
        unit="updated and ready"
      />
    </Card>
  );
}

export function PastRollouts({ rollouts, error }: { rollouts?: SummaryFragment[]; error?: Error }): React.JSX.Element {
  return (
    <Card title="Past rollouts">
      {!rollouts && <Loading error={error} />}
      {rollouts?.length === 0 && <p className="muted">None is on record.</p>}
      <Paged items={rollouts ?? []} size={6}>
        {(page) => (
          <ul className="rows flat with-end">
            {page.map((rollout) => (
              <li key={rollout.name}>
                <div>
                  <Link href={pathOf(rollout)} className="name">
                    {rollout.name}
                  </Link>{" "}
                  <span className="muted small">
                    <Ago at={rollout.createdAt} />
                  </span>
                  <Images rollout={rollout} />
                </div>
                <RolloutBadge rollout={rollout} />
              </li>
            ))}
          </ul>
        )}
      </Paged>
    </Card>
  );
}
