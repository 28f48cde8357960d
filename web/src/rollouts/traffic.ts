import type { DetailsFragment, StepFragment } from "../generated/graphql";

/** Says which requests a batch's match picks, such as "x-canary = 1 or user ~ ^test". */
export function describeMatch(match: StepFragment["match"]): string {
  const describeHeader = ({ name, value, type }: (typeof match)[number]["headers"][number]): string =>
    `${name} ${type === "RegularExpression" ? "~" : "="} ${value}`;
  return match.map(({ headers }) => headers.map(describeHeader).join(" and ")).join(" or ");
}

/** Says which requests go to the new revision, as the route has confirmed it. */
export function describeTraffic({ traffic, weight, matching }: DetailsFragment): string | undefined {
  if (!traffic) return undefined;
  const route = traffic.grpcRoute ? `GRPCRoute ${traffic.grpcRoute}` : `HTTPRoute ${traffic.httpRoute}`;
  const matched = matching ? ", and those that match," : "";
  return `${weight}% of the requests${matched} go to the new revision through ${route}`;
}
