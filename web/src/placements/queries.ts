import { graphql } from "../generated";

graphql(`
  fragment PlacementSummary on Placement {
    kind: __typename
    namespace
    name
    deleted
    clusterSelector
    revision
    rollout
    reason
    message
    workloadImages {
      key
      image
    }
    objects {
      kind
      name
    }
    clusters
    updatedClusters
  }
`);

export const placements = graphql(`
  subscription Placements($namespace: String, $name: String) {
    changed: placementChanged(namespace: $namespace, name: $name) {
      ...PlacementSummary
    }
  }
`);

export const bindings = graphql(`
  subscription Bindings($namespace: String!, $name: String!) {
    changed: bindingChanged(namespace: $namespace, placement: $name) {
      namespace
      name: cluster
      deleted
      state
      revision
      failed
      retriable
      reason
      cause
      message
      images {
        key
        image
      }
      availableImages {
        key
        image
      }
      kept {
        kind
        name
      }
      conditions {
        type
        status
      }
    }
  }
`);

export const clusters = graphql(`
  subscription Clusters {
    changed: clusterChanged {
      name
      deleted
      reachable
      message
      kubernetesVersion
      namespaces
      labels {
        key
        value
      }
    }
  }
`);
