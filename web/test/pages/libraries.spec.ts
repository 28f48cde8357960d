import { ApolloClient, gql, HttpLink, InMemoryCache, type TypedDocumentNode } from "@apollo/client";
import { expect } from "@playwright/test";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import relay, { type ConcreteRequest, type GraphQLResponse, type ReaderFragment, type Variables } from "relay-runtime";
import { env } from "../environment";
import { test } from "../fixtures";

interface Workloads {
  workloads: { edges: { node: { id: string; name: string } }[]; pageInfo: { endCursor: string } };
}

const fragments = `
  graphql\`
    fragment frontend_list on Query
    @refetchable(queryName: "frontendPageQuery")
    @argumentDefinitions(
      namespace: { type: "String" }
      count: { type: "Int", defaultValue: 10 }
      cursor: { type: "String" }
    ) {
      workloads(namespace: $namespace, first: $count, after: $cursor) @connection(key: "frontend_workloads") {
        edges { node { id name ...frontend_workload } }
      }
    }\`;
  graphql\`
    fragment frontend_workload on Workload @refetchable(queryName: "frontendRefetchQuery") {
      readyReplicas
      rollouts(first: 10) { edges { node { name } } }
    }\`;`;

test("relay-compiler compiles a paginated and a refetchable fragment, whose queries run", async ({ cluster }) => {
  const file = (name: string) => test.info().outputPath(name);
  mkdirSync(file("src"));
  copyFileSync("../schema.graphqls", file("schema.graphql"));
  writeFileSync(file("src/frontend.js"), fragments);
  writeFileSync(file("package.json"), "{}");
  const config = { src: "src", schema: "schema.graphql", language: "javascript", eagerEsModules: false };
  writeFileSync(file("relay.config.json"), JSON.stringify(config));
  execFileSync(resolve("node_modules/.bin/relay-compiler"), ["--noWatchman"], { cwd: file(""), stdio: "inherit" });
  const compiled = <T>(name: string) =>
    createRequire(import.meta.url)(file(`src/__generated__/${name}.graphql.js`)) as T;

  await Promise.all(["a", "b", "c"].map((name) => cluster.deployment(name, 1)));
  const token = await cluster.token("frontend", "viewer");
  const network = relay.Network.create(async ({ text }, variables) => {
    const body = JSON.stringify({ query: text, variables });
    const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
    const reply = await fetch(`${env("URL")}/graphql`, { method: "POST", headers, body });
    return (await reply.json()) as GraphQLResponse;
  });
  const environment = new relay.Environment({ network, store: new relay.Store(new relay.RecordSource()) });
  /** Runs a query that Relay has made for a fragment, and reads the fragment from Relay's store. */
  async function read<T>(query: string, fragment: string, variables: Variables): Promise<T> {
    const operation = relay.createOperationDescriptor(compiled<ConcreteRequest>(query), variables);
    environment.retain(operation);
    await environment.execute({ operation }).toPromise();
    const { data } = environment.lookup(operation.fragment);
    const selector = relay.getSingularSelector(compiled<ReaderFragment>(fragment), data.node ?? data);
    return environment.lookup(selector).data as T;
  }

  const variables = { namespace: cluster.namespace, count: 2 };
  const first = await read<Workloads>("frontendPageQuery", "frontend_list", variables);
  const cursor = first.workloads.pageInfo.endCursor;
  const { workloads } = await read<Workloads>("frontendPageQuery", "frontend_list", { ...variables, cursor });
  // Relay has joined the two pages.
  expect(workloads.edges.map(({ node }) => node.name)).toEqual(["a", "b", "c"]);

  await cluster.kubectl("scale", "deployment/c", "--replicas=2");
  await cluster.expectField("deployment/c", ".status.readyReplicas", "2");
  expect(await read("frontendRefetchQuery", "frontend_workload", { id: workloads.edges[2]!.node.id })).toMatchObject({
    readyReplicas: 2,
  });
});

interface Rollouts {
  rollouts: { edges: { node: { name: string; promoted: boolean } }[] };
}

const listRollouts: TypedDocumentNode<Rollouts, { namespace: string }> = gql`
  query ($namespace: String!) {
    rollouts(namespace: $namespace) {
      edges {
        node {
          id
          name
          promoted
        }
      }
    }
  }
`;

const promote = gql`
  mutation ($namespace: String!, $dryRun: Boolean!) {
    promoteRollout(namespace: $namespace, name: "web-v2", dryRun: $dryRun) {
      id
      promoted
    }
  }
`;

test("Apollo, as it comes, shows a mutation's result in a loaded list, and not a dry run's", async ({ cluster }) => {
  await cluster.deployment("web", 2);
  await cluster.start("web-v2", "web", "shop/web:v2");
  await cluster.api("GET", "rollouts/web-v2?waitFor=Paused");
  const headers = { Authorization: `Bearer ${await cluster.token("frontend", "operator")}` };
  const link = new HttpLink({ uri: `${env("URL")}/graphql`, headers });
  const client = new ApolloClient({ link, cache: new InMemoryCache() });
  const variables = { namespace: cluster.namespace };
  const loaded = () => client.readQuery({ query: listRollouts, variables })?.rollouts.edges.map(({ node }) => node);

  await client.query({ query: listRollouts, variables });
  expect(loaded()).toMatchObject([{ name: "web-v2", promoted: false }]);
  const tried = await client.mutate({ mutation: promote, variables: { ...variables, dryRun: true } });
  expect(tried.data).toMatchObject({ promoteRollout: { promoted: true } });
  expect(loaded()).toMatchObject([{ name: "web-v2", promoted: false }]);
  await client.mutate({ mutation: promote, variables: { ...variables, dryRun: false } });
  expect(loaded()).toMatchObject([{ name: "web-v2", promoted: true }]);
  await cluster.expectField("rollout/web-v2", ".status.phase", "Succeeded");
});
