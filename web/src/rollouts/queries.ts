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
    failingReplicas
    beyondImages
    viewerCanApprove
    viewerApprovalRefusal
    rules {
      policy
      allowPromote
      approvers {
        count
      }
    }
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
    approvals {
      ...Approved
    }
    approvalsNeeded
    awaitedApprovers {
      groups
    }
    checks {
      ...CheckRuns
    }
  }
`);

graphql(`
  fragment CheckRuns on Check {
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
    results {
      at
      verdict
      value
    }
  }
`);

graphql(`
  fragment Approved on Approval {
    actor
    at
    reason
    override {
      ...Overridden
    }
  }
`);

graphql(`
  fragment Failing on FailingPod {
    name
    updated
    cause
    message
  }
`);

graphql(`
  fragment Details on Rollout {
    ...Summary
    uid
    resourceVersion
    observedSpecHash
    policy
    policyNamespace
    creationReason
    labels {
      key
      value
    }
    onFailure
    progressDeadlineSeconds
    promoted
    traffic {
      httpRoute
      grpcRoute
    }
    weight
    matching
    failing {
      ...Failing
    }
    leftOut {
      replicas
      causes
      nodes {
        name
        reason
      }
    }
    batches {
      ...Step
    }
    history {
      ...Entry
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
  mutation Pause($namespace: String!, $name: String!, $reason: String, $override: Boolean! = false) {
    pauseRollout(namespace: $namespace, name: $name, reason: $reason, override: $override) {
      name
    }
  }
`);

export const abort = graphql(`
  mutation Abort($namespace: String!, $name: String!, $reason: String, $override: Boolean! = false) {
    abortRollout(namespace: $namespace, name: $name, reason: $reason, override: $override) {
      name
    }
  }
`);

export const promote = graphql(`
  mutation Promote($namespace: String!, $name: String!, $reason: String, $override: Boolean! = false) {
    promoteRollout(namespace: $namespace, name: $name, reason: $reason, override: $override) {
      name
    }
  }
`);

export const retry = graphql(`
  mutation Retry($namespace: String!, $name: String!, $reason: String, $override: Boolean! = false) {
    retryRollout(namespace: $namespace, name: $name, reason: $reason, override: $override) {
      name
    }
  }
`);

export const resume = graphql(`
  mutation Resume($namespace: String!, $name: String!, $batch: Int, $reason: String, $override: Boolean! = false) {
    resumeRollout(namespace: $namespace, name: $name, batch: $batch, reason: $reason, override: $override) {
      name
    }
  }
`);

export const resize = graphql(`
  mutation Resize(
    $namespace: String!
    $name: String!
    $batches: [BatchInput!]!
    $resourceVersion: String!
    $reason: String
    $override: Boolean! = false
  ) {
    resizeBatches(
      namespace: $namespace
      name: $name
      batches: $batches
      resourceVersion: $resourceVersion
      reason: $reason
      override: $override
    ) {
      name
    }
  }
`);

export const current = graphql(`
  query Current($namespace: String!, $name: String!) {
    found: rollout(namespace: $namespace, name: $name) {
      ...Details
    }
  }
`);

export const undoneBy = graphql(`
  query UndoneBy($namespace: String!, $name: String!) {
    found: rollout(namespace: $namespace, name: $name) {
      undoneBy
    }
  }
`);

graphql(`
  fragment Preview on Rollout {
    name
    target {
      kind
      name
    }
    images {
      container
      image
    }
    previousImages {
      container
      image
    }
    changes {
      ...Change
    }
    batches {
      pause
    }
  }
`);

export const undo = graphql(`
  mutation Undo($namespace: String!, $name: String!, $plan: PlanInput, $dryRun: Boolean!) {
    started: undoRollout(namespace: $namespace, name: $name, plan: $plan, dryRun: $dryRun) {
      ...Preview
    }
  }
`);

export const retryRejected = graphql(`
  mutation RetryRejected(
    $namespace: String!
    $name: String!
    $reason: String
    $override: Boolean! = false
    $dryRun: Boolean!
  ) {
    started: retryRollout(namespace: $namespace, name: $name, reason: $reason, override: $override, dryRun: $dryRun) {
      ...Preview
    }
  }
`);
