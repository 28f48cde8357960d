import { request } from "../api/request";
import type { Kind } from "../editor/kind";
import { graphql } from "../generated";

const deletePolicy = graphql(`
  mutation DeletePolicy($namespace: String!, $name: String!) {
    deleteRolloutPolicy(namespace: $namespace, name: $name) {
      name
    }
  }
`);

export const policyKind: Kind = {
  noun: "policy",
  role: "admin",
  listPath: "/policies",
  pathOf: ({ namespace, name }) => `/policies/${namespace}/${name}`,
  deletion:
    "Unless another policy selects them, its workloads' next template changes go out with no gates. " +
    "Live rollouts go on, and keep its rules.",
  remove: (ref) => request(deletePolicy, ref),
};
