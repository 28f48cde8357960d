import { graphql } from "../generated";

graphql(`
  fragment GroupSummary on RolloutGroup {
    namespace
    name
    deleted
    undoOf
    members {
      name
      rollout
      target {
        kind
        name
      }
      images {
        container
        image
      }
      hasPatch
      atFault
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
  fragment GroupStep on GroupBatch {
    index
    members {
      member
      replicas
    }
    nodeSelector {
      key
      value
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
  fragment GroupDetails on RolloutGroup {
    ...GroupSummary
    uid
    resourceVersion
    observedSpecHash
    creationReason
    labels {
      key
      value
    }
    onFailure
    progressDeadlineSeconds
    promoted
    members {
      previousImages {
        container
        image
      }
      restart
      toRevision
      phase
      reason
      replicas
      updatedReplicas
      updatedReadyReplicas
      failingReplicas
    }
    failing {
      ...Failing
    }
    batches {
      ...GroupStep
    }
    history {
      ...Entry
    }
  }
`);

export const oneGroup = graphql(`
  subscription OneGroup($namespace: String!, $name: String!) {
    changed: rolloutGroupChanged(namespace: $namespace, name: $name) {
      ...GroupDetails
    }
  }
`);

export const pause = graphql(`
  mutation PauseGroup($namespace: String!, $name: String!, $reason: String, $override: Boolean! = false) {
    pauseRolloutGroup(namespace: $namespace, name: $name, reason: $reason, override: $override) {
      name
    }
  }
`);

export const abort = graphql(`
  mutation AbortGroup($namespace: String!, $name: String!, $reason: String, $override: Boolean! = false) {
    abortRolloutGroup(namespace: $namespace, name: $name, reason: $reason, override: $override) {
      name
    }
  }
`);

export const promote = graphql(`
  mutation PromoteGroup($namespace: String!, $name: String!, $reason: String, $override: Boolean! = false) {
    promoteRolloutGroup(namespace: $namespace, name: $name, reason: $reason, override: $override) {
      name
    }
  }
`);

export const retry = graphql(`
  mutation RetryGroup($namespace: String!, $name: String!, $reason: String, $override: Boolean! = false) {
    retryRolloutGroup(namespace: $namespace, name: $name, reason: $reason, override: $override) {
      name
    }
  }
`);

export const resume = graphql(`
  mutation ResumeGroup($namespace: String!, $name: String!, $batch: Int, $reason: String, $override: Boolean! = false) {
    resumeRolloutGroup(namespace: $namespace, name: $name, batch: $batch, reason: $reason, override: $override) {
      name
    }
  }
`);

export const resize = graphql(`
  mutation ResizeGroup(
    $namespace: String!
    $name: String!
    $batches: [GroupBatchInput!]!
    $resourceVersion: String!
    $reason: String
    $override: Boolean! = false
  ) {
    resizeGroupBatches(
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
  query CurrentGroup($namespace: String!, $name: String!) {
    found: rolloutGroup(namespace: $namespace, name: $name) {
      ...GroupDetails
    }
  }
`);

export const undoneBy = graphql(`
  query GroupUndoneBy($namespace: String!, $name: String!) {
    found: rolloutGroup(namespace: $namespace, name: $name) {
      undoneBy
    }
  }
`);

export const undo = graphql(`
  mutation UndoGroup($namespace: String!, $name: String!, $plan: GroupUndoInput, $dryRun: Boolean!) {
    started: undoRolloutGroup(namespace: $namespace, name: $name, plan: $plan, dryRun: $dryRun) {
      name
      members {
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
      }
      batches {
        pause
      }
    }
  }
`);
