import { Link } from "wouter";
import { useLive } from "../api/live";
import { Actions } from "../editor/Actions";
import { MissingPage, Page } from "../parts/Page";
import { newRolloutPath } from "../rollouts/targets";
import { ClusterGrid } from "./ClusterGrid";
import { placementKind } from "./kind";
import { placements } from "./queries";
import { PlacementBar, PlacementBadge } from "./status";

export function PlacementPage(ref: { namespace: string; name: string }): React.JSX.Element {
  const { items, error } = useLive(placements, ref);
  const placement = items?.[0];
  if (!placement) return <MissingPage {...ref} noun="placement" loaded={Boolean(items)} error={error} />;
  const action = placement.rollout ? (
    <Link className="button" href={`/rollouts/${ref.namespace}/${placement.rollout}`}>
      See its rollout
    </Link>
  ) : (
    <Link className="button" href={newRolloutPath(placement)}>
      Roll out in batches
    </Link>
  );
  return (
    <Page
      title={ref.name}
      about={`${ref.namespace} · selects ${placement.clusterSelector || "every cluster"}`}
      actions={
        <Actions kind={placementKind} object={placement}>
          {action}
        </Actions>
      }
    >
      <section className="card status" aria-label="Status">
        <div role="status">
          <PlacementBadge placement={placement} />
          <p>{placement.message}</p>
        </div>
        <p className="muted small">{placement.objects.map(({ kind, name }) => `${kind} ${name}`).join(", ")}</p>
        <ul className="images">
          {placement.workloadImages.map(({ key, image }) => (
            <li key={key}>
              <span className="muted">{key}</span> <code>{image}</code>
            </li>
          ))}
        </ul>
        <PlacementBar placement={placement} />
      </section>
      <ClusterGrid {...ref} />
    </Page>
  );
}
