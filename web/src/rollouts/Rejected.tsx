import { useApiQuery } from "../api/query";
import { request } from "../api/request";
import { graphql } from "../generated";
import type { SummaryFragment } from "../generated/graphql";
import { imageList } from "../parts/format";

const pollMs = 5000;

const rejection = graphql(`
  query Rejection($namespace: String!, $name: String!, $kind: TargetKind!) {
    workload(namespace: $namespace, name: $name, kind: $kind) {
      rejectedBy
      containers {
        image
      }
      rejectedContainers {
        image
      }
    }
  }
`);

/** Says so while a workload's spec has a template that was rolled back. No stream follows workloads, so it polls. */
export function Rejected({
  namespace,
  target,
}: Pick<SummaryFragment, "namespace" | "target">): React.JSX.Element | null {
  const variables = { namespace, name: target.name, kind: target.kind };
  const { data } = useApiQuery(["rejection", variables], () => request(rejection, variables), { pollMs });
  const workload = data?.workload;
  if (!workload?.rejectedBy) return null;
  const rejected = imageList(workload.rejectedContainers ?? []);
  const state =
    `${target.kind} ${target.name} still has the rejected template (${rejected}) in its spec, ` +
    `and its pods run ${imageList(workload.containers)}.`;
  return (
    <p className="notice warn">
      {state} Apply another template, or run <code>tidegate rollout retry {workload.rejectedBy}</code>.
    </p>
  );
}
