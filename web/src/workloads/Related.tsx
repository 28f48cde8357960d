// The cards for the objects that bear on a workload.
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { WorkloadDetailsFragment, WorkloadPodFragment } from "../generated/graphql";
import { supports } from "../kinds";
import { plural } from "../parts/format";
import { Badge } from "../parts/Marks";
import { Card, Loading } from "../parts/Page";
import { Plan } from "../policies/Plan";
import { Rules } from "../policies/Rules";
import { templateChanges } from "../policies/status";
import { PoolBadge, PoolBar } from "../pools/status";
import { idOf } from "../rollouts/targets";
import { pathOf as setPathOf } from "../sidecars/sets";

export function PolicyCard({ workload }: { workload: WorkloadDetailsFragment }): React.JSX.Element {
  const { policy: name, policyNamespace, rolloutPolicy: policy } = workload;
  if (!policy) {
    return (
      <Card title="Policy">
        <p className="muted">
          {name
            ? `The platform's policy ${name} applies, which you may not read. A preview shows its plan.`
            : "No policy gives it a plan."}
        </p>
      </Card>
    );
  }
  return (
    <Card title="Policy">
      <p>
        <Link href={`/policies/${policyNamespace}/${name}`} className="name">
          {name}
        </Link>{" "}
        <span className="muted small">{templateChanges[policy.onTemplateChange]}</span>
      </p>
      <Plan plan={policy.plan} />
      <h3>Rules</h3>
      <Rules rules={policy.rules} />
      <p className="muted small">The rules of any other policy that selects it apply too.</p>
    </Card>
  );
}

type Standing = WorkloadPodFragment["sidecars"][number];

function bySet(pods: WorkloadPodFragment[]): Map<string, Standing[]> {
  const sets = new Map<string, Standing[]>();
  for (const standing of pods.flatMap((pod) => (pod.terminating ? [] : pod.sidecars))) {
    // A platform-wide set may have the name of one of the namespace's own.
    const key = `${standing.sidecarSet} ${standing.platformWide}`;
    if (!sets.has(key)) sets.set(key, []);
    sets.get(key)!.push(standing);
  }
  return sets;
}

export function SidecarsCard(props: {
  namespace: string;
  pods?: WorkloadPodFragment[];
  error?: Error;
}): React.JSX.Element {
  const sets = [...bySet(props.pods ?? [])];
  return (
    <Card title="Sidecars">
      {!props.pods && <Loading error={props.error} />}
      {props.pods && sets.length === 0 && <p className="muted">No sidecar set selects its pods.</p>}
      {sets.map(([key, standings]) => (
        <SidecarSet key={key} namespace={props.namespace} standings={standings} />
      ))}
    </Card>
  );
}

function SidecarSet({ namespace, standings }: { namespace: string; standings: Standing[] }): React.JSX.Element {
  const { sidecarSet: name, platformWide } = standings[0]!;
  const current = standings.filter(({ upToDate }) => upToDate).length;
  const missing = standings.filter(({ injected }) => !injected).length;
  const unhealthy = standings.filter(({ injected, healthy }) => injected && !healthy).length;
  return (
    <div>
      <Link href={setPathOf({ namespace, name, scope: platformWide ? namespace : undefined })} className="name">
        {name}
      </Link>{" "}
      {unhealthy > 0 && <Badge tone="bad">{unhealthy} unhealthy</Badge>}{" "}
      {missing > 0 && <Badge tone="warn">{missing} not injected</Badge>}
      <p className="muted small">
        {platformWide && "Platform-wide · "}
        {current} of {plural(standings.length, "pod")} up to date
      </p>
    </div>
  );
}

export function PoolCard({ workload }: { workload: WorkloadDetailsFragment }): ReactNode {
  const { namespace, pool } = workload;
  if (!supports(workload, "standby")) return null;
  return (
    <Card title="Standby pool">
      {pool ? (
        <>
          <p>
            <Link href={`/pools?${new URLSearchParams({ namespace, search: pool.name })}`} className="name">
              {pool.name}
            </Link>{" "}
            <PoolBadge pool={pool} />
          </p>
          <PoolBar pool={pool} />
        </>
      ) : (
        <p className="muted">
          It has none. <Link href={`/pools/new?namespace=${namespace}&target=${idOf(workload)}`}>Add a pool</Link>
        </p>
      )}
    </Card>
  );
}
