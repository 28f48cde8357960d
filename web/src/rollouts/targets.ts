import { type Connection, everyPage, request } from "../api/request";
import { graphql } from "../generated";
import type { TargetKind, TypedDocumentString } from "../generated/graphql";

/** Something that a rollout can drive. */
export interface Target {
  kind: TargetKind;
  name: string;
  /** The target's size, in the unit of its kind. */
  replicas: number;
  /** The live rollout that holds the target. */
  rollout?: string | null;
  /** The policy whose plan applies. Only a workload has one. */
  policy?: string | null;
  containers: { name: string; image: string }[];
}

// The API has one list of workloads, and one list for each of Tidegate's own kinds, whose GraphQL type is named after
// the kind. Aliases give the nodes of every list the shape of a Target.
const workloads = graphql(`
  query Workloads($namespace: String!, $after: String) {
    list: workloads(namespace: $namespace, first: 500, after: $after) {
      nodes {
        kind
        name
        replicas
        rollout
        containers {
          name
          image
        }
      }
      pageInfo {
        hasNextPage
        endCursor
      }
    }
  }
`);

const sidecarSets = graphql(`
  query SidecarTargets($namespace: String!, $after: String) {
    list: sidecarSets(namespace: $namespace, first: 500, after: $after) {
      nodes {
        kind: __typename
        name
        scope
        replicas: matchedPods
        rollout
        containers {
          name
          image
        }
      }
      pageInfo {
        hasNextPage
        endCursor
      }
    }
  }
`);

const placements = graphql(`
  query PlacementTargets($namespace: String!, $after: String) {
    list: placements(namespace: $namespace, first: 500, after: $after) {
      nodes {
        kind: __typename
        name
        replicas: clusters
        rollout
        containers: workloadImages {
          name: key
          image
        }
      }
      pageInfo {
        hasNextPage
        endCursor
      }
    }
  }
`);

type Listed = Target & { scope?: string | null };
type ListQuery = TypedDocumentString<{ list: Connection<Listed> }, { namespace: string; after?: string | null }>;

const lists: ListQuery[] = [workloads, sidecarSets, placements];

export async function listTargets(namespace: string): Promise<Target[]> {
  if (!namespace) return [];
  const readAll = (query: ListQuery) => everyPage(async (after) => (await request(query, { namespace, after })).list);
  const listed = await Promise.all(lists.map(readAll));
  // An object with a scope applies to this namespace but lives in another, so it cannot be rolled out from here.
  return listed.flat().filter(({ scope }) => !scope);
}

/** Names a target in the address of the page for a new rollout. */
export function idOf({ kind, name }: { kind: TargetKind; name: string }): string {
  return `${kind}/${name}`;
}

/** The intent is what start/intent.ts reads. */
export function newRolloutPath(
  target: { kind: TargetKind; namespace: string; name: string },
  intent: Record<string, string> = {},
): string {
  const more = Object.entries(intent).map(([name, value]) => `&${name}=${value}`);
  return `/new?namespace=${target.namespace}&target=${idOf(target)}${more.join("")}`;
}
