import { request } from "../api/request";
import type { Kind } from "../editor/kind";
import { graphql } from "../generated";

const deletePlacement = graphql(`
  mutation DeletePlacement($namespace: String!, $name: String!) {
    deletePlacement(namespace: $namespace, name: $name) {
      name
    }
  }
`);

export const placementKind: Kind = {
  noun: "placement",
  role: "admin",
  listPath: "/placements",
  pathOf: ({ namespace, name }) => `/placements/${namespace}/${name}`,
  deletion:
    "Its objects are deleted in every cluster at once, so whatever they serve goes down. " +
    "Only those that hold data, or ask to be kept, stay. This cannot be undone.",
  remove: (ref) => request(deletePlacement, ref),
};
