import { request } from "../api/request";
import type { Kind } from "../editor/kind";
import { graphql } from "../generated";

const deletePool = graphql(`
  mutation DeletePool($namespace: String!, $name: String!) {
    deleteStandbyPool(namespace: $namespace, name: $name) {
      name
    }
  }
`);

export const poolKind: Kind = {
  noun: "pool",
  role: "operator",
  listPath: "/pools",
  pathOf: ({ namespace, name }) => `/pools?namespace=${namespace}&search=${name}`,
  deletion: "Its standby pods are deleted at once, and the workload then scales cold. Serving pods stay.",
  remove: (ref) => request(deletePool, ref),
};
