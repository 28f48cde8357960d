import { Link } from "wouter";
import { useLive } from "../api/live";
import { useMissingRole } from "../api/rights";
import { NewLink } from "../editor/Actions";
import { byName, useFilters } from "../parts/Filters";
import { Badge } from "../parts/Marks";
import { Card, Empty, NoneShown, Page, Loading } from "../parts/Page";
import { Paged } from "../parts/Pager";
import { placementKind } from "./kind";
import * as api from "./queries";
import { PlacementBar, PlacementBadge } from "./status";

export function PlacementsPage(): React.JSX.Element {
  const { items, error } = useLive(api.placements, {});
  const { shown, controls, key } = useFilters(items?.toSorted(byName) ?? [], (placement) => placement.name);
  const missingRole = useMissingRole("*", "admin");
  return (
    <Page title="Placements" about="Services that run in several clusters." actions={<NewLink kind={placementKind} />}>
      {controls}
      <NoneShown items={items} shown={shown} error={error} noun="placement">
        There are no placements.
      </NoneShown>
      <Paged key={key} items={shown} size={25}>
        {(page) => (
          <ul className="rows three">
            {page.map((placement) => (
              <li key={`${placement.namespace}/${placement.name}`}>
                <div>
                  <Link className="name" href={placementKind.pathOf(placement)}>
                    {placement.name}
                  </Link>
                  <p className="muted small">{placement.namespace}</p>
                </div>
                <div>
                  <PlacementBadge placement={placement} />
                  {placement.reason !== "Available" && <p className="small">{placement.message}</p>}
                </div>
                <PlacementBar placement={placement} />
              </li>
            ))}
          </ul>
        )}
      </Paged>
      {!missingRole && <Clusters />}
    </Page>
  );
}

const reachability = {
  True: { tone: "good", children: "Reachable" },
  False: { tone: "bad", children: "Unreachable" },
  Unknown: { tone: "idle", children: "Not tried yet" },
} as const;

function Clusters(): React.JSX.Element {
  const { items, error } = useLive(api.clusters, {});
  return (
    <Card title="Registered clusters">
      {!items && <Loading error={error} />}
      {items?.length === 0 && (
        <Empty>
          There are none. <code>tidegate cluster register</code> adds one.
        </Empty>
      )}
      <Paged items={items?.toSorted((a, b) => a.name.localeCompare(b.name)) ?? []} size={25}>
        {(page) => (
          <ul className="rows three flat">
            {page.map((cluster) => (
              <li key={cluster.name}>
                <div>
                  <span className="name">{cluster.name}</span>
                  <p className="muted small">{cluster.labels.map(({ key, value }) => `${key}=${value}`).join(", ")}</p>
                </div>
                <div>
                  <Badge {...reachability[cluster.reachable]} />{" "}
                  <span className="muted small">{cluster.message || cluster.kubernetesVersion}</span>
                </div>
                <span className="muted small">
                  For {cluster.namespaces.includes("*") ? "every namespace" : cluster.namespaces.join(", ")}
                </span>
              </li>
            ))}
          </ul>
        )}
      </Paged>
    </Card>
  );
}
