import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "wouter";
import { useApiQuery } from "../api/query";
import { ApiError, request } from "../api/request";
import { Actions, useWhyOff } from "../editor/Actions";
import { graphql } from "../generated";
import type { PoolDetailsFragment as Pool } from "../generated/graphql";
import { plural } from "../parts/format";
import { ErrorNotice } from "../parts/Page";
import { workloadPath } from "../workloads/paths";
import { poolKind } from "./kind";
import { messageOf, PoolBadge, PoolBar, ReadyBar } from "./status";

graphql(`
  fragment PoolDetails on StandbyPool {
    ...PoolStatus
    namespace
    name
    deleted
    target {
      kind
      name
    }
    promoted
    coldStarts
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

/** The conditions that warn of something while they hold. */
const warnings = ["RulesDiffer", "AdmissionDiffers"];

export function PoolCard({ pool }: { pool: Pool }): React.JSX.Element {
  const { namespace, name, target } = pool;
  const message = messageOf(pool);
  const warned = pool.conditions.filter(({ type, status }) => warnings.includes(type) && status === "True");
  return (
    <section className="card pool" aria-label={`${namespace}/${name}`}>
      <div className="heading">
        <h2>{name}</h2>
        <PoolBadge pool={pool} />
      </div>
      <p className="muted small">
        {namespace} ·{" "}
        <Link href={workloadPath({ namespace, ...target })}>
          {target.kind} {target.name}
        </Link>
        <br />
        {plural(pool.promoted, "promotion")} and {plural(pool.coldStarts, "cold start")} so far
      </p>
      <div className="fields">
        <div>
          <h3>Serving</h3>
          <Serving pool={pool} />
        </div>
        <div>
          <h3>Standby</h3>
          <PoolBar pool={pool} />
        </div>
      </div>
      {message && <p className="small">{message}</p>}
      {warned.map(({ type, message }) => (
        <p key={type} className="notice warn small">
          {message}
        </p>
      ))}
      <ResizeForm pool={pool} />
      <Actions kind={poolKind} object={pool} />
    </section>
  );
}

function Serving({ pool }: { pool: Pool }): React.JSX.Element {
  const variables = { namespace: pool.namespace, ...pool.target };
  const { data, error } = useApiQuery(["poolTarget", pool.name, variables], () => request(serving, variables), {
    version: pool,
    pollMs: 5000,
  });
  if (data?.workload) return <ReadyBar ready={data.workload.readyReplicas} size={data.workload.replicas} />;
  if (!error) return <span className="muted">Loading…</span>;
  const isMissing = error instanceof ApiError && error.code === "NOT_FOUND";
  return <span className="muted">{isMissing ? "None" : "Unknown"}</span>;
}

function ResizeForm({ pool }: { pool: Pool }): React.JSX.Element {
  const [typed, setTyped] = useState<string>();
  const off = Boolean(useWhyOff(pool.namespace, poolKind.role));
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
            disabled={off}
            value={typed ?? pool.replicas}
            onChange={(event) => setTyped(event.target.value)}
          />
        </label>
        <button disabled={off || saving.isPending || typed === undefined}>Resize</button>
      </div>
      <ErrorNotice error={saving.error} />
    </form>
  );
}
