import type { ReactNode } from "react";
import type { ActiveFreeze, WorkloadDetailsFragment } from "../generated/graphql";

/** Says why a workload cannot be rolled out. A missing role is left to the controls that it turns off. */
export function Obstacle({ workload, live }: { workload: WorkloadDetailsFragment; live: boolean }): ReactNode {
  const { obstacle } = workload;
  // Whoever shows a live rollout has said so already. A group can have the workload before it has a rollout.
  if (!obstacle || obstacle.reason === "Forbidden" || (obstacle.reason === "Busy" && live)) return null;
  return (
    <p className="notice warn">
      <strong>It cannot be rolled out now:</strong> {obstacle.freeze ? describe(obstacle.freeze) : obstacle.message}
    </p>
  );
}

/** The API's message has the time in UTC. */
function describe({ name, policy, until }: ActiveFreeze): string {
  const end = new Date(until).toLocaleString();
  return `the freeze ${name} of policy ${policy} lasts until ${end}. An admin of that policy can override it.`;
}
