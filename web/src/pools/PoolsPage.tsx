import { useState } from "react";
import { useLive } from "../api/live";
import { useAction, useLoad } from "../api/load";
import { request } from "../api/request";
import { useLack } from "../api/rights";
import { graphql } from "../generated";
import type { PoolsSubscription } from "../generated/graphql";
import { byName, useFilters } from "../parts/Filters";
import { Badge, Bar, count, inWords } from "../parts/Marks";
import { Card, NoneShown, Page, Problem } from "../parts/Page";
import { Paged } from "../parts/Pager";

type Pool = NonNullable<PoolsSubscription["changed"]>;

const pools = graphql(`
  subscription Pools {
    changed: standbyPoolChanged { namespace name deleted target { name } replicas standby ready promoted coldStarts conditions { type status reason message } }
  }
`);

const serving = graphql(`query Serving($namespace: String!, $name: String!) { workload(namespace: $namespace, name: $name) { replicas readyReplicas } }`);

const resizePool = graphql(`
  mutation ResizePool($namespace: String!, $name: String!, $replicas: Int!) { resizeStandbyPool(namespace: $namespace, name: $name, replicas: $replicas) { name } }
`);

export function PoolsPage(): React.JSX.Element {
  const { items, error } = useLive(pools, {});
  const { shown, controls, key } = useFilters(items?.toSorted(byName) ?? [], (pool) => `${pool.name} ${pool.target.name}`);
  return (
    <Page title="Standby pools" about="Started pods that take over at once when a Deployment scales out.">
      {controls}
      <NoneShown items={items} shown={shown} error={error} noun="pool">There are no pools. <code>tidegate pool resize NAME 2 --deployment NAME</code> makes one.</NoneShown>
      <Paged key={key} items={shown} size={12}>
        {(page) => <div className="tiles">{page.map((pool) => <PoolCard key={`${pool.namespace}/${pool.name}`} pool={pool} />)}</div>}
      </Paged>
    </Page>
  );
}

function PoolCard({ pool }: { pool: Pool }): React.JSX.Element {
  const target = useLoad(pool.target.name, () => request(serving, { namespace: pool.namespace, name: pool.target.name }), { version: pool, every: 5000 });
  const workload = target.data?.workload;
  const ready = pool.conditions.find(({ type }) => type === "Ready");
  const rules = pool.conditions.find(({ type, status }) => type === "RulesDiffer" && status === "True");
  const reason = ready?.reason ?? "Filling";
  return (
    <Card title={pool.name} actions={<Badge tone={reason === "Full" ? "good" : reason === "Filling" ? "busy" : "bad"}>{inWords(reason)}</Badge>}>
      <p className="muted small">{pool.namespace} · Deployment {pool.target.name}<br />{count(pool.promoted, "promotion")} and {count(pool.coldStarts, "cold start")} so far</p>
      <div className="fields">
        <div><h3>Serving</h3>{workload ? <Bar done={workload.readyReplicas} of={workload.replicas} unit="ready" /> : <span className="muted">{target.error ? "Unknown" : "Loading…"}</span>}</div>
        <div><h3>Standby</h3><Bar done={pool.ready} coming={pool.standby - pool.ready} of={pool.replicas} unit="ready" /></div>
      </div>
      {reason !== "Full" && <p className="small">{ready?.message}</p>}
      {rules && <p className="notice warn small">{rules.message}</p>}
      <Size pool={pool} />
    </Card>
  );
}

function Size({ pool }: { pool: Pool }): React.JSX.Element {
  const [typed, setTyped] = useState<string>();
  const saving = useAction();
  const lack = useLack(pool.namespace, "operator");
  async function save(): Promise<void> {
    await request(resizePool, { namespace: pool.namespace, name: pool.name, replicas: Number(typed) });
    setTyped(undefined);
  }
  return (
    <form onSubmit={(event) => {
      event.preventDefault();
      void saving.run(save);
    }}>
      <div className="buttons size">
        <label>Standby pods<input type="number" min={0} max={1000} required disabled={!!lack} value={typed ?? pool.replicas} onChange={(event) => setTyped(event.target.value)} /></label>
        <button disabled={!!lack || saving.busy || typed === undefined}>Resize</button>
      </div>
      {lack && <p className="muted small">{lack}</p>}
      <Problem error={saving.error} />
    </form>
  );
}
