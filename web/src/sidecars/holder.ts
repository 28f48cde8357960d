import { useApiQuery } from "../api/query";
import { request } from "../api/request";
import { graphql } from "../generated";
import { isStalled } from "../rollouts/status";

const holderQuery = graphql(`
  query Holder($namespace: String!, $name: String!) {
    rollout(namespace: $namespace, name: $name) {
      ...Summary
    }
  }
`);

/**
 * Says whether the rollout that holds a set or a placement has a failed batch, which the held object does not know.
 * It polls, because a stream for each row of a list could use up the viewer's limit.
 */
export function useHolderFailed(namespace: string, name?: string | null): boolean {
  async function hasFailed(): Promise<boolean> {
    if (!name) return false;
    const { rollout } = await request(holderQuery, { namespace, name });
    return Boolean(rollout && isStalled(rollout));
  }
  return useApiQuery(["holderFailed", namespace, name], hasFailed, { pollMs: name ? 2000 : undefined }).data ?? false;
}
