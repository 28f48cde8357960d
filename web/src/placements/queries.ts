import { graphql } from "../generated";

graphql(`
  fragment Placed on Placement {
    namespace name deleted clusterSelector revision rollout reason message workloadImages { key image } objects { kind name }
    clusters updatedClusters
  }
`);

export const placements = graphql(`
  subscription Placements($namespace: String, $name: String) { changed: placementChanged(namespace: $namespace, name: $name) { ...Placed } }
`);

export const bindings = graphql(`
  subscription Bindings($namespace: String!, $name: String!) {
    changed: bindingChanged(namespace: $namespace, placement: $name) {
      namespace name: cluster deleted state revision failed retriable reason cause message kept { kind name } conditions { type status }
    }
  }
`);

export const clusters = graphql(`
  subscription Clusters { changed: clusterChanged { name deleted reachable message kubernetesVersion namespaces labels { key value } } }
`);

export const placementTargets = graphql(`
  query PlacementTargets($namespace: String!, $after: String) {
    placements(namespace: $namespace, first: 500, after: $after) {
      nodes { name clusters rollout containers: workloadImages { name: key image } }
      pageInfo { hasNextPage endCursor }
    }
  }
`);
