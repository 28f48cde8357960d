import { useOutage } from "../api/outage";
import { useMissingRole } from "../api/rights";
import type { SummaryFragment, WorkloadDetailsFragment, WorkloadSummaryFragment } from "../generated/graphql";
import { Badge } from "../parts/Marks";
import { offInOutage } from "../rollouts/rights";
import { RolloutBadge } from "../rollouts/status";

/** A live rollout stands for the workload. A rejected template hides neither it nor missing pods. */
export function WorkloadBadges(props: {
  workload: WorkloadSummaryFragment;
  live?: SummaryFragment;
}): React.JSX.Element {
  const { workload, live } = props;
  return (
    <>
      {live ? <RolloutBadge rollout={live} /> : <Readiness workload={workload} />}{" "}
      {workload.rejectedBy && <Badge tone="warn">Rejected template</Badge>}
    </>
  );
}

function Readiness({ workload }: { workload: WorkloadSummaryFragment }): React.JSX.Element {
  const { replicas, readyReplicas } = workload;
  if (replicas === 0) return <Badge tone="idle">No pods</Badge>;
  if (readyReplicas >= replicas) return <Badge tone="good">Ready</Badge>;
  return <Badge tone={readyReplicas === 0 ? "bad" : "warn"}>{replicas - readyReplicas} not ready</Badge>;
}

/** Says why the form for a rollout is of no use now. It has a way past a live rollout, and past a freeze. */
export function useWhyNoRollout({ namespace, obstacle }: WorkloadDetailsFragment): string | undefined {
  const unsupported = obstacle?.reason === "Unsupported" ? "It cannot be rolled out as it stands." : undefined;
  const outage = useOutage() && offInOutage;
  return useMissingRole(namespace, "operator") ?? outage ?? unsupported;
}
