import type { DetailsFragment, StepFragment } from "../generated/graphql";
import { plural } from "../parts/format";

/** Says which requests a batch's match picks, such as "x-canary = 1 or user ~ ^test". */
export function describeMatch(match: StepFragment["match"]): string {
  const describeHeader = ({ name, value, type }: (typeof match)[number]["headers"][number]): string =>
    `${name} ${type === "RegularExpression" ? "~" : "="} ${value}`;
  return match.map(({ headers }) => headers.map(describeHeader).join(" and ")).join(" or ");
}

/** Says which requests go to the new revision, as the route has confirmed it, and what share of the pods that has. */
export function describeTraffic(rollout: DetailsFragment): string | undefined {
  const { traffic, weight, matching, batches, currentBatch, updatedReplicas, replicas } = rollout;
  if (!traffic) return undefined;
  const route = traffic.grpcRoute ? `GRPCRoute ${traffic.grpcRoute}` : `HTTPRoute ${traffic.httpRoute}`;
  const pods = Math.round((100 * updatedReplicas) / Math.max(replicas, 1));
  const shares =
    `${route} sends ${weight ?? 0}% of the requests to the new revision, ` +
    `which has ${pods}% of the ${plural(replicas, "replica")}.`;
  if (!matching) return shares;
  // Until the route has confirmed the next change, the match in force is that of an earlier batch.
  const match = batches.findLast(({ index, match }) => index <= currentBatch && match.length > 0)?.match;
  return `${shares} Every request ${match ? `with ${describeMatch(match)}` : "that matches"} goes there too.`;
}
