import { useOutage } from "../api/outage";
import { useMissingRole } from "../api/rights";
import type { Role } from "../generated/graphql";
import { isWorkload } from "../kinds";
import { isGroup, type Release } from "./status";

export const offInOutage = "The page is not live, so only a pause or an abort can be sent.";

/** Explains why the viewer cannot stop it, and why they cannot make any other write. */
export function useWhyOff(release: Release): { stop?: string; steer?: string } {
  const changes = isGroup(release) ? release.members : [release];
  // Any operator may stop the rollout of a workload, whatever that changes.
  const toStop: Role = changes.every(({ target }) => isWorkload(target)) ? "operator" : "admin";
  const toSteer: Role = release.beyondImages ? "admin" : toStop;
  const stop = useMissingRole(release.namespace, toStop);
  const missingRole = useMissingRole(release.namespace, toSteer);
  const outage = useOutage();
  return { stop, steer: missingRole ?? (outage && offInOutage) };
}
