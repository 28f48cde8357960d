import { useMutation } from "@tanstack/react-query";
import { useLocation } from "wouter";
import { useOutage } from "../api/outage";
import { useApiQuery } from "../api/query";
import { request } from "../api/request";
import { useMissingRole } from "../api/rights";
import { graphql } from "../generated";
import type { SummaryFragment } from "../generated/graphql";
import { imageList } from "../parts/format";
import { useOverridable } from "../parts/override";
import { ErrorNotice } from "../parts/Page";
import { startAfterPreview } from "./preview";
import { retryRejected } from "./requests";
import { offInOutage } from "./rights";
import { pathOf, type Ref } from "./status";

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
    <div className="notice warn buttons">
      <p>{state} Apply another template, or try this one again.</p>
      <Retry namespace={namespace} name={workload.rejectedBy} />
    </div>
  );
}

/** Takes the ended rollout that has left the template. */
function Retry(rollout: Ref): React.JSX.Element {
  const [, navigate] = useLocation();
  const overridable = useOverridable();
  const outage = useOutage();
  const whyOff = useMissingRole(rollout.namespace, "operator") ?? (outage && offInOutage);
  const retrying = useMutation({
    async mutationFn() {
      const name = await startAfterPreview({
        title: "Retry the rejected template?",
        verb: "Retry",
        warning: `This starts a new rollout, by the plan of ${rollout.name}.`,
        overridable,
        start: (why, dryRun) => retryRejected(rollout, why, dryRun),
      });
      if (name) navigate(pathOf({ ...rollout, name }));
    },
  });
  const isOff = Boolean(whyOff) || retrying.isPending;
  return (
    <>
      <button type="button" aria-disabled={isOff} onClick={() => isOff || retrying.mutate()}>
        Retry the template
      </button>
      {whyOff && <span className="small">{whyOff}</span>}
      <ErrorNotice error={retrying.error} />
    </>
  );
}
