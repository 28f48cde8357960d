import { graphql } from "../generated";

graphql(`
  fragment Summary on Rollout {
    namespace
    name
    deleted
    target {
      kind
      name
    }
    hasPatch
    source
    undoOf
    restart
    toRevision
    retryOf
    supersededBy
    group
    images {
      container
      image
    }
    previousImages {
      container
      image
    }
    phase
    reason
    message
    cause
    remarks
    currentBatch
    replicas
    updatedReplicas
    updatedReadyReplicas
    freeze {
      policy
      name
      until
    }
    batches {
      approvals {
        actor
      }
      approvalsNeeded
      bakeEndsAt
      checks {
        name
      }
    }
    conditions {
      type
      status
      message
    }
    createdAt
    finishedAt
  }
`);

graphql(`
  fragment Step on Batch {
    index
    replicas
    nodeSelector {
      key
      value
    }
    weight
    match {
      headers {
        name
        value
        type
      }
    }
    targetReplicas
    state
    gate
    pause
    bakeSeconds
    bakeEndsAt
    checks {
      name
      http {
        url
      }
      prometheus {
        query
        min
        max
      }
      intervalSeconds
      timeoutSeconds
      failureThreshold
      verdict
      message
      failures
    }
  }
`);

graphql(`
  fragment Details on Rollout {
    ...Summary
    uid
    resourceVersion
    policy
    traffic {
      httpRoute
      grpcRoute
    }
    weight
    matching
    batches {
      ...Step
    }
    history {
      at
      actor
      action
      batch
      message
      reason
      approval
      override {
        rules {
          policy
          rule
        }
      }
    }
  }
`);

export const allRollouts = graphql(`
  subscription AllRollouts {
    changed: rolloutChanged {
      ...Summary
    }
  }
`);

export const oneRollout = graphql(`
  subscription OneRollout($namespace: String!, $name: String!) {
    changed: rolloutChanged(namespace: $namespace, name: $name) {
      ...Details
    }
  }
`);

export const rolloutPods = graphql(`
  query RolloutPods($namespace: String!, $name: String!, $first: Int!, $after: String) {
    rollout(namespace: $namespace, name: $name) {
      pods(first: $first, after: $after) {
        totalCount
        pageInfo {
          hasNextPage
          endCursor
        }
        nodes {
          namespace
          name
          updated
          ready
          terminating
          restarts
          reason
          node
          images {
            container
            image
          }
          sidecars {
            sidecarSet
            state
          }
        }
      }
    }
  }
`);

export const pause = graphql(`
  mutation Pause($namespace: String!, $name: String!) {
    pauseRollout(namespace: $namespace, name: $name) {
      name
    }
  }
`);
export const retry = graphql(`
  mutation Retry($namespace: String!, $name: String!) {
    retryRollout(namespace: $namespace, name: $name) {
      name
    }
  }
`);
export const abort = graphql(`
  mutation Abort($namespace: String!, $name: String!) {
    abortRollout(namespace: $namespace, name: $name) {
      name
    }
  }
`);
export const promote = graphql(`
  mutation Promote($namespace: String!, $name: String!) {
    promoteRollout(namespace: $namespace, name: $name) {
      name
    }
  }
`);

export const current = graphql(`
  query Current($namespace: String!, $name: String!) {
    rollout(namespace: $namespace, name: $name) {
      ...Summary
    }
  }
`);

export const undo = graphql(`
  mutation Undo($namespace: String!, $name: String!, $dryRun: Boolean!) {
    undoRollout(namespace: $namespace, name: $name, dryRun: $dryRun) {
      name
      images {
        image
      }
      previousImages {
        image
      }
      batches {
        pause
      }
    }
  }
`);

export const resume = graphql(`
  mutation Resume($namespace: String!, $name: String!, $batch: Int) {
    resumeRollout(namespace: $namespace, name: $name, batch: $batch) {
      name
    }
  }
`);

export const resize = graphql(`
  mutation Resize($namespace: String!, $name: String!, $batches: [BatchInput!]!, $resourceVersion: String!) {
    resizeBatches(namespace: $namespace, name: $name, batches: $batches, resourceVersion: $resourceVersion) {
      name
    }
  }
`);

export const create = graphql(`
  mutation Create($input: CreateRolloutInput!, $key: String, $dryRun: Boolean!) {
    createRollout(input: $input, idempotencyKey: $key, dryRun: $dryRun) {
      ...Details
    }
  }
`);

export const namespaces = graphql(`
  query Namespaces($after: String) {
    namespaces(first: 500, after: $after) {
      nodes {
        name
      }
      pageInfo {
        hasNextPage
        endCursor
      }
    }
  }
`);
