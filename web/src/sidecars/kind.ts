import { request } from "../api/request";
import type { Kind } from "../editor/kind";
import { graphql } from "../generated";

const deleteSet = graphql(`
  mutation DeleteSidecarSet($namespace: String!, $name: String!) {
    deleteSidecarSet(namespace: $namespace, name: $name) {
      name
    }
  }
`);

export const sidecarSetKind: Kind = {
  noun: "sidecar set",
  role: "admin",
  listPath: "/sidecars",
  pathOf: ({ namespace, name }) => `/sidecars/${namespace}/${name}`,
  deletion: "New pods start without its sidecars. Running pods keep theirs until they are recreated.",
  remove: (ref) => request(deleteSet, ref),
};
