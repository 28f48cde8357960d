import { graphql } from "../generated";

graphql(`
  fragment WorkloadSummary on Workload {
    namespace
    kind
    name
    replicas
    readyReplicas
    containers {
      name
      image
    }
    rollout
    policy
    rejectedBy
  }
`);

graphql(`
  fragment RevisionFacts on Revision {
    revision
    hash
    images {
      container
      image
    }
    replicas
    readyReplicas
    stable
    rejected
    rollout
    createdAt
  }
`);

// What is shown of a plan, and the rest of what a copy of it needs.
graphql(`
  fragment WholePlan on RolloutPlan {
    ...PolicyPlan
    batches {
      match {
        headers {
          name
          value
          type
        }
      }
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
      }
    }
    traffic {
      service
      drainSeconds
    }
  }
`);

graphql(`
  fragment WorkloadDetails on Workload {
    ...WorkloadSummary
    policyNamespace
    rejectedRevision
    rejectedContainers {
      image
    }
    obstacle {
      reason
      message
      freeze {
        policy
        name
        until
      }
    }
    revisions(first: 500) {
      nodes {
        ...RevisionFacts
      }
    }
    rolloutPolicy {
      onTemplateChange
      plan {
        ...WholePlan
      }
      rules {
        ...PolicyRules
      }
    }
    pool {
      name
      ...PoolStatus
    }
  }
`);

graphql(`
  fragment WorkloadPod on Pod {
    name
    ready
    terminating
    revision
    restarts
    reason
    node
    createdAt
    sidecars {
      sidecarSet
      platformWide
      injected
      upToDate
      healthy
    }
  }
`);

export const allWorkloads = graphql(`
  query AllWorkloads($after: String) {
    workloads(first: 500, after: $after) {
      nodes {
        ...WorkloadSummary
      }
      pageInfo {
        hasNextPage
        endCursor
      }
    }
  }
`);

export const oneWorkload = graphql(`
  query OneWorkload($namespace: String!, $kind: TargetKind!, $name: String!) {
    workload(namespace: $namespace, kind: $kind, name: $name) {
      ...WorkloadDetails
    }
  }
`);

export const workloadPods = graphql(`
  query WorkloadPods($namespace: String!, $kind: TargetKind!, $name: String!, $after: String) {
    workload(namespace: $namespace, kind: $kind, name: $name) {
      pods(first: 500, after: $after) {
        nodes {
          ...WorkloadPod
        }
        pageInfo {
          hasNextPage
          endCursor
        }
      }
    }
  }
`);

export const rolloutsIn = graphql(`
  subscription RolloutsIn($namespace: String) {
    changed: rolloutChanged(namespace: $namespace) {
      ...Summary
    }
  }
`);
