import { graphql } from "../generated";
import type { PolicyPlanFragment } from "../generated/graphql";
import { formatDuration, plural } from "../parts/format";
import { Facts } from "../parts/Facts";

graphql(`
  fragment PolicyPlan on RolloutPlan {
    batches {
      replicas
      nodeSelector {
        key
        value
      }
      weight
      match {
        headers {
          name
        }
      }
      pause
      bakeSeconds
      checks {
        name
      }
    }
    traffic {
      httpRoute
      grpcRoute
    }
    maxSurge
    maxUnavailable
    progressDeadlineSeconds
    onFailure
    prewarm
    keepWarm
  }
`);

type Batch = PolicyPlanFragment["batches"][number];

function detailsOf({ nodeSelector, weight, match, bakeSeconds, checks, pause }: Batch): string[] {
  const headers = new Set(match.flatMap(({ headers }) => headers.map(({ name }) => name)));
  return [
    nodeSelector.length > 0 && `nodes with ${nodeSelector.map(({ key, value }) => `${key}=${value}`).join(", ")}`,
    weight != null && `${weight}% of requests`,
    headers.size > 0 && `requests by ${[...headers].join(", ")}`,
    bakeSeconds > 0 && `${formatDuration(bakeSeconds)} bake`,
    checks.length > 0 && `checks ${checks.map(({ name }) => name).join(", ")}`,
    pause && "then approval",
  ].filter((detail) => detail !== false);
}

/** Shows the plan that a policy gives to rollouts. */
export function Plan({ plan }: { plan: PolicyPlanFragment }): React.JSX.Element {
  const ending = plan.onFailure === "Pause" ? "Pause" : "Roll back";
  return (
    <>
      <ol className="timeline" aria-label="Planned batches">
        {plan.batches.map((batch, i) => (
          <li key={i} className="idle">
            <span className="muted small">Batch {i + 1}</span>
            <strong>{typeof batch.replicas === "number" ? plural(batch.replicas, "pod") : batch.replicas}</strong>
            <span className="small">{detailsOf(batch).join(", ")}</span>
          </li>
        ))}
      </ol>
      <Facts
        facts={{
          "On failure": ending,
          Deadline: `${formatDuration(plan.progressDeadlineSeconds)} without progress`,
          "Max surge": plan.maxSurge,
          "Max unavailable": plan.maxUnavailable,
          Route: plan.traffic?.httpRoute ?? plan.traffic?.grpcRoute,
          Prewarm: plan.prewarm ? "The next batch starts as standby pods" : undefined,
          "Kept warm": plan.keepWarm > 0 ? plural(plan.keepWarm, "pod") : undefined,
        }}
      />
    </>
  );
}
