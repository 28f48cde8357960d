import { useLive } from "../api/live";
import type { BindingsSubscription } from "../generated/graphql";
import { byName } from "../parts/Filters";
import { humanize } from "../parts/format";
import { Badge } from "../parts/Marks";
import { Card, Empty, Loading } from "../parts/Page";
import { Paged } from "../parts/Pager";
import "../styles/objects.css";
import * as api from "./queries";
import { isFailing } from "./status";

type Binding = NonNullable<BindingsSubscription["changed"]>;

const stages = ["RolloutStarted", "Overridden", "Applied", "Available"];

/** A placement's clusters against their conditions. Those in trouble come first, so no page hides them. */
export function ClusterGrid(ref: { namespace: string; name: string }): React.JSX.Element {
  const { items, error } = useLive(api.bindings, ref);
  const newest = useLive(api.placements, ref).items?.[0]?.revision;
  const troubled = (binding: Binding): number => Number(isFailing(binding) || binding.retriable);
  return (
    <Card title="Clusters">
      {!items && <Loading error={error} />}
      {items?.length === 0 && <Empty>No cluster is chosen.</Empty>}
      {!!items?.length && (
        <Paged items={items.toSorted((a, b) => troubled(b) - troubled(a) || byName(a, b))} size={50}>
          {(page) => (
            <table className="grid">
              <thead>
                <tr>
                  {["Cluster", "Revision", "Images", ...stages].map((title) => (
                    <th key={title} scope="col">
                      {humanize(title)}
                    </th>
                  ))}
                </tr>
              </thead>
              {page.map((binding) => (
                <ClusterRows key={binding.name} binding={binding} newest={newest} />
              ))}
            </table>
          )}
        </Paged>
      )}
    </Card>
  );
}

function ClusterRows({ binding, newest }: { binding: Binding; newest?: string }): React.JSX.Element {
  return (
    <tbody>
      <tr>
        <th scope="row">
          {binding.name} <span className="muted small">{binding.state}</span>
        </th>
        <td data-title="Revision">
          <code>{binding.revision.slice(0, 7) || "none"}</code>{" "}
          {binding.revision && newest && (
            <span className="muted small">{binding.revision === newest ? "newest" : "earlier"}</span>
          )}
        </td>
        <td data-title="Images">
          <Images binding={binding} />
        </td>
        {stages.map((stage) => (
          <td key={stage} data-title={humanize(stage)}>
            <Stage binding={binding} stage={stage} />
          </td>
        ))}
      </tr>
      {binding.message && (
        <tr>
          <td colSpan={7} className="small">
            {binding.message}{" "}
            {binding.failed &&
              (binding.retriable ? "It is tried again." : "It is not tried again until something changes.")}
          </td>
        </tr>
      )}
      {binding.kept.length > 0 && (
        <tr>
          <td colSpan={7} className="small">
            Kept, though no longer placed: {binding.kept.map(({ kind, name }) => `${kind} ${name}`).join(", ")}
          </td>
        </tr>
      )}
    </tbody>
  );
}

/** Shows the images that were applied. Until the cluster is available with them, its pods may run the earlier ones. */
function Images({ binding }: { binding: Binding }): React.JSX.Element {
  if (binding.images.length === 0) return <span className="muted">–</span>;
  const earlier = new Map(binding.availableImages.map(({ key, image }) => [key, image]));
  const moves = binding.images.map(({ key, image }) => [...new Set([earlier.get(key) ?? image, image])].join(" → "));
  return (
    <ul className="cluster-images">
      {[...new Set(moves)].map((move) => (
        <li key={move}>
          <code>{move}</code>
        </li>
      ))}
    </ul>
  );
}

/** Shows one condition. The first that does not hold gives the reason, and later ones give a dash. */
function Stage({ binding, stage }: { binding: Binding; stage: string }): React.JSX.Element {
  const holds = (type: string): boolean => binding.conditions.some((c) => c.type === type && c.status === "True");
  if (holds(stage)) return <Badge tone="good">Yes</Badge>;
  if (stages.find((type) => !holds(type)) !== stage) return <span className="muted">–</span>;
  const pendingTone = binding.retriable ? "warn" : "busy";
  const tone = isFailing(binding) ? "bad" : pendingTone;
  return <Badge tone={tone}>{humanize(binding.retriable ? binding.reason : binding.cause || binding.reason)}</Badge>;
}
