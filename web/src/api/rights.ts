import { createContext, useContext } from "react";
import type { Role, ViewerQuery } from "../generated/graphql";

export const Viewer = createContext<ViewerQuery["viewer"] | undefined>(undefined);

/** Each role includes those before it. */
const roles: Role[] = ["viewer", "operator", "admin"];

/** Returns an explanation if the viewer lacks a role. It only turns controls off: the server checks for itself. */
export function useMissingRole(namespace: string, needed: Role): string | undefined {
  const grants = useContext(Viewer)?.grants ?? [];
  const applicable = grants.filter((grant) => grant.namespace === namespace || grant.namespace === "*");
  const rank = Math.max(-1, ...applicable.map((grant) => roles.indexOf(grant.role)));
  if (rank >= roles.indexOf(needed)) return undefined;
  return `This needs the role ${needed} in ${namespace}; you have ${roles[rank] ?? "none"}.`;
}
