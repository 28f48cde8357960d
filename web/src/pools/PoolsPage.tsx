import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useLive } from "../api/live";
import { useApiQuery } from "../api/query";
import { request } from "../api/request";
import { useMissingRole } from "../api/rights";
import { graphql } from "../generated";
import type { PoolsSubscription } from "../generated/graphql";
import { byName, useFilters } from "../parts/Filters";
import { plural, humanize } from "../parts/format";
import { Badge, Bar, type Tone } from "../parts/Marks";
import { Card, NoneShown, Page, ErrorNotice } from "../parts/Page";
import { Paged } from "../parts/Pager";

type Pool = NonNullable<PoolsSubscription["changed"]>;

const pools = graphql(`
  subscription Pools {
    changed: standbyPoolChanged {
      namespace
      name
      deleted
      target {
        kind
        name
      }
      replicas
      standby
      ready
      promoted
      coldStarts
      conditions {
        type
        status
        reason
        message
      }
    }
  }
`);

const serving = graphql(`
  query Serving($namespace: String!, $name: String!, $kind: TargetKind!) {
    workload(namespace: $namespace, name: $name, kind: $kind) {
      replicas
      readyReplicas
    }
  }
`);

const resizePool = graphql(`
  mutation ResizePool($namespace: String!, $name: String!, $replicas: Int!) {
    resizeStandbyPool(namespace: $namespace, name: $name, replicas: $replicas) {
      name
    }
  }
`);

const tones: Record<string, Tone> = { Full: "good", Filling: "busy" };

export function PoolsPage(): React.JSX.Element {
  const { items, error } = useLive(pools, {});
  const { shown, controls, key } = useFilters(
    items?.toSorted(byName) ?? [],
    (pool) => `${pool.name} ${pool.target.name}`,
  );
  return (
    <Page title="Standby pools" about="Started pods that take over at once when a workload scales out.">
      {controls}
      <NoneShown items={items} shown={shown} error={error} noun="pool">
        There are no pools. <code>tidegate pool resize NAME 2 --deployment NAME</code> makes one.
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

function PoolCard({ pool }: { pool: Pool }): React.JSX.Element {
  const target = useApiQuery(
    ["poolTarget", pool.namespace, pool.name, pool.target.kind, pool.target.name],
    () => request(serving, { namespace: pool.namespace, name: pool.target.name, kind: pool.target.kind }),
    { version: pool, pollMs: 5000 },
  );
  const workload = target.data?.workload;
  const ready = pool.conditions.find(({ type }) => type === "Ready");
  const rules = pool.conditions.find(({ type, status }) => type === "RulesDiffer" && status === "True");
  const reason = ready?.reason ?? "Filling";
  return (
    <Card title={pool.name} actions={<Badge tone={tones[reason] ?? "bad"}>{humanize(reason)}</Badge>}>
      <p className="muted small">
        {pool.namespace} · {pool.target.kind} {pool.target.name}
        <br />
        {plural(pool.promoted, "promotion")} and {plural(pool.coldStarts, "cold start")} so far
      </p>
      <div className="fields">
        <div>
          <h3>Serving</h3>
          {workload ? (
            <Bar done={workload.readyReplicas} of={workload.replicas} unit="ready" />
          ) : (
            <span className="muted">{target.error ? "Unknown" : "Loading…"}</span>
          )}
        </div>
        <div>
          <h3>Standby</h3>
          <Bar done={pool.ready} coming={pool.standby - pool.ready} of={pool.replicas} unit="ready" />
        </div>
      </div>
      {reason !== "Full" && <p className="small">{ready?.message}</p>}
      {rules && <p className="notice warn small">{rules.message}</p>}
      <ResizeForm pool={pool} />
    </Card>
  );
}

function ResizeForm({ pool }: { pool: Pool }): React.JSX.Element {
  const [typed, setTyped] = useState<string>();
  const missingRole = useMissingRole(pool.namespace, "operator");
  async function save(): Promise<void> {
    await request(resizePool, { namespace: pool.namespace, name: pool.name, replicas: Number(typed) });
    setTyped(undefined);
  }
  const saving = useMutation({ mutationFn: save });

  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        saving.mutate();
      }}
    >
      <div className="buttons size">
        <label>
          Standby pods
          <input
            type="number"
            min={0}
            max={1000}
            required
            disabled={!!missingRole}
            value={typed ?? pool.replicas}
            onChange={(event) => setTyped(event.target.value)}
          />
        </label>
        <button disabled={!!missingRole || saving.isPending || typed === undefined}>Resize</button>
      </div>
      {missingRole && <p className="muted small">{missingRole}</p>}
      <ErrorNotice error={saving.error} />
    </form>
  );
}
