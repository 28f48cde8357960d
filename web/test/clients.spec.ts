import { expect, test } from "@playwright/test";
import { createClient } from "graphql-ws";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import WebSocket from "ws";
import { env } from "./environment";

interface Rollout {
  phase: string;
  reason: string;
  updatedReadyReplicas: number;
}

test("graphql-ws gets a whole rollout from one replica while another takes the mutations", async ({ request }) => {
  const headers = { Authorization: `Bearer ${env("TOKEN")}` };
  const named = `namespace: "${env("NAMESPACE")}", name: "r"`;
  const mutate = async (field: string) => {
    const reply = await request.post(`${env("OTHER_URL")}/graphql`, {
      headers,
      data: { query: `mutation { ${field} { name } }` },
    });
    expect(await reply.json()).not.toHaveProperty("errors");
  };
  const client = createClient({
    url: `${env("URL").replace("http", "ws")}/graphql`,
    webSocketImpl: WebSocket,
    connectionParams: headers,
    retryAttempts: 0,
  });
  const seen: Rollout[] = [];
  for await (const { data, errors } of client.iterate<{ rolloutChanged: Rollout | null }>({
    query: `subscription { rolloutChanged(${named}) { phase reason updatedReadyReplicas } }`,
  })) {
    expect(errors).toBeUndefined();
    const rollout = data!.rolloutChanged;
    if (!rollout) {
      await mutate(`createRollout(input: {${named}, target: {kind: Deployment, name: "web"},
        images: [{container: "app", image: "web:v2-slow-start-1s"}], batches: [{replicas: 1, pause: true}]})`);
      continue;
    }
    seen.push(rollout);
    if (rollout.reason === "AwaitingApproval") await mutate(`resumeRollout(${named}, batch: 0)`);
    if (rollout.phase === "Succeeded") break;
  }
  await client.dispose();
  const phases = seen.map((rollout) => rollout.phase).filter((phase, i, all) => phase !== all[i - 1]);
  expect(phases.slice(-4)).toEqual(["Rolling", "Paused", "Rolling", "Succeeded"]);
  const counts = seen.map((rollout) => rollout.updatedReadyReplicas);
  expect(counts).toEqual(counts.toSorted((a, b) => a - b));
  expect(counts.at(-1)).toBe(4);
});

test("generators make types that compile from what the server describes", () => {
  const file = (name: string) => test.info().outputPath(name);
  const run = (...args: string[]) => execFileSync("npx", args, { stdio: "inherit" });
  run("openapi-typescript", `${env("URL")}/openapi.json`, "--output", file("rest.ts"));
  writeFileSync(
    file("codegen.json"),
    JSON.stringify({
      schema: { [`${env("URL")}/graphql`]: { headers: { Authorization: `Bearer ${env("TOKEN")}` } } },
      generates: { [file("graph.ts")]: { plugins: ["typescript"] } },
    }),
  );
  run("graphql-codegen", "--silent", "--config", file("codegen.json"));
  writeFileSync(
    file("use.ts"),
    `import type { components } from "./rest";
    import type { Rollout } from "./graph";
    export const intent: components["schemas"]["RolloutInput"] = {
      target: { kind: "Deployment", name: "web" },
      batches: [{ replicas: 1 }, { replicas: "50%" }],
    };
    export const ended = (r: components["schemas"]["Rollout"]): boolean => r.phase === "Succeeded";
    // @ts-expect-error There is no such phase.
    export const typo = (r: components["schemas"]["Rollout"]): boolean => r.phase === "Done";
    export const size = (r: Rollout): number => r.batches.length;`,
  );
  run(
    "tsc",
    "--strict",
    "--noEmit",
    "--skipLibCheck",
    "--target",
    "es2022",
    "--moduleResolution",
    "bundler",
    file("use.ts"),
  );
});
