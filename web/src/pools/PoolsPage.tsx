import { useLive } from "../api/live";
import { NewLink } from "../editor/Actions";
import { byName, useFilters } from "../parts/Filters";
import { NoneShown, Page } from "../parts/Page";
import { Paged } from "../parts/Pager";
import { poolKind } from "./kind";
import { PoolCard } from "./PoolCard";
import { pools } from "./status";

export function PoolsPage(): React.JSX.Element {
  const { items, error } = useLive(pools, {});
  const { shown, controls, key } = useFilters(
    items?.toSorted(byName) ?? [],
    (pool) => `${pool.name} ${pool.target.name}`,
  );
  return (
    <Page
      title="Standby pools"
      about="Started pods that take over at once when a workload scales out."
      actions={<NewLink kind={poolKind} />}
    >
      {controls}
      <NoneShown items={items} shown={shown} error={error} noun="pool">
        There are no pools.
      </NoneShown>
      <Paged key={key} items={shown} size={12}>
        {(page) => (
          <div className="tiles">
            {page.map((pool) => (
              <PoolCard key={`${pool.namespace}/${pool.name}`} pool={pool} />
            ))}
          </div>
        )}
      </Paged>
    </Page>
  );
}
