import { graphql } from "../generated";

graphql(`
  fragment Proposal on Rollout {
    ...Details
    repeated
    changes {
      ...Change
    }
    supersedes
    policy
    maxSurge
    maxUnavailable
    progressDeadlineSeconds
    onFailure
    prewarm
    keepWarm
    traffic {
      httpRoute
      grpcRoute
      service
      drainSeconds
    }
    rules {
      policy
      freezes {
        name
      }
    }
  }
`);

export const createRollout = graphql(`
  mutation StartRollout($input: CreateRolloutInput!, $key: String!, $dryRun: Boolean!) {
    started: createRollout(input: $input, idempotencyKey: $key, dryRun: $dryRun) {
      ...Proposal
    }
  }
`);

graphql(`
  fragment GroupProposal on RolloutGroup {
    namespace
    name
    repeated
    onFailure
    progressDeadlineSeconds
    members {
      name
      target {
        kind
        name
      }
      restart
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
      replicas
      maxSurge
      maxUnavailable
    }
    batches {
      members {
        member
        replicas
      }
      pause
      bakeSeconds
    }
    rules {
      policy
      freezes {
        name
      }
    }
  }
`);

export const createGroup = graphql(`
  mutation StartGroup($input: CreateRolloutGroupInput!, $key: String!, $dryRun: Boolean!) {
    started: createRolloutGroup(input: $input, idempotencyKey: $key, dryRun: $dryRun) {
      ...GroupProposal
    }
  }
`);
