import { graphql } from "../generated";
import { useApiQuery } from "./query";
import { everyPage, request } from "./request";

const namespaces = graphql(`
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

async function listNamespaces(): Promise<string[]> {
  const listed = await everyPage(async (after) => (await request(namespaces, { after })).namespaces);
  return listed.map(({ name }) => name);
}

/** Returns the names of the namespaces that the viewer may see. */
export function useNamespaces(): { data?: string[]; error?: Error } {
  return useApiQuery(["namespaces"], listNamespaces);
}
