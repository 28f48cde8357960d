import { graphql } from "../generated";
import type { ListedGroupFragment, ListedRolloutFragment } from "../generated/graphql";

/** A rollout or a group, with what a row needs of it. */
export type Listed = ListedRolloutFragment | ListedGroupFragment;

graphql(`
  fragment ListedRollout on Rollout {
    ...Summary
    blocked
    failing {
      updated
      cause
    }
  }
`);

graphql(`
  fragment ListedGroup on RolloutGroup {
    ...GroupSummary
    blocked
    failing {
      updated
      cause
    }
  }
`);

export const allRollouts = graphql(`
  subscription AllRollouts {
    changed: rolloutChanged {
      ...ListedRollout
    }
  }
`);

export const allGroups = graphql(`
  subscription AllGroups {
    changed: rolloutGroupChanged {
      ...ListedGroup
    }
  }
`);

export const rejectedBy = graphql(`
  query RejectedBy($namespace: String!, $name: String!, $kind: TargetKind!) {
    workload(namespace: $namespace, name: $name, kind: $kind) {
      rejectedBy
    }
  }
`);
