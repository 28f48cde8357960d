import { Link } from "wouter";
import { useApiQuery } from "../api/query";
import { everyPage, request } from "../api/request";
import { graphql } from "../generated";
import type { PolicyWorkloadsFragment, TargetKind } from "../generated/graphql";
import { plural } from "../parts/format";
import { Badge } from "../parts/Marks";
import { Card, Empty, ErrorNotice, Loading } from "../parts/Page";
import { Paged } from "../parts/Pager";
import { workloadPath } from "../workloads/paths";

graphql(`
  fragment PolicyWorkloads on RolloutPolicy {
    namespace
    name
    platformWide
    workloads
    unservedWorkloads
    unserved {
      namespace
      kind
      name
      message
    }
  }
`);

const workloadsQuery = graphql(`
  query WorkloadsWithPolicies($namespace: String, $after: String) {
    workloads(namespace: $namespace, first: 500, after: $after) {
      nodes {
        namespace
        kind
        name
        policy
        policyNamespace
      }
      pageInfo {
        hasNextPage
        endCursor
      }
    }
  }
`);

interface Row {
  namespace: string;
  kind: TargetKind;
  name: string;
  /** Why it is unserved. */
  message?: string;
}

async function listWorkloads(policy: PolicyWorkloadsFragment): Promise<Row[]> {
  const namespace = policy.platformWide ? undefined : policy.namespace;
  const all = await everyPage(async (after) => (await request(workloadsQuery, { namespace, after })).workloads);
  return all.filter((workload) => workload.policy === policy.name && workload.policyNamespace === policy.namespace);
}

/** Lists the workloads that have the policy's plan. Those that cannot go in batches come first. */
export function Workloads({ policy }: { policy: PolicyWorkloadsFragment }): React.JSX.Element {
  const { data, error } = useApiQuery(["policyWorkloads", policy.namespace, policy.name], () => listWorkloads(policy), {
    version: policy,
    pollMs: 15_000,
  });
  const unservedPaths = new Set(policy.unserved.map(workloadPath));
  const rows: Row[] = [...policy.unserved, ...(data ?? []).filter((row) => !unservedPaths.has(workloadPath(row)))];
  const unnamed = policy.unservedWorkloads - policy.unserved.length;
  return (
    <Card title="Workloads" actions={<span className="muted small">{plural(policy.workloads, "workload")}</span>}>
      {data ? <ErrorNotice error={error} /> : <Loading error={error} />}
      {data && rows.length === 0 && <Empty>No workload that you may see has this policy's plan.</Empty>}
      {unnamed > 0 && <p className="notice warn small">{unnamed} more are unserved than are marked here.</p>}
      <Paged items={rows} size={25}>
        {(page) => (
          <ul className="rows two flat">
            {page.map((row) => (
              <li key={workloadPath(row)}>
                <div>
                  <Link className="name" href={workloadPath(row)}>
                    {row.name}
                  </Link>
                  <p className="muted small">
                    {row.namespace} · {row.kind}
                  </p>
                </div>
                {row.message && (
                  <p className="small">
                    <Badge tone="warn">Unserved</Badge> {row.message}
                  </p>
                )}
              </li>
            ))}
          </ul>
        )}
      </Paged>
    </Card>
  );
}
