import { request } from "../api/request";
import { amount, type Section, text } from "../editor/form";
import type { EditableKind, Effect } from "../editor/kind";
import type { Spec } from "../editor/spec";
import { graphql } from "../generated";
import type { StandbyPoolInput } from "../generated/graphql";
import table from "../kinds.json";
import { plural } from "../parts/format";
import { poolKind } from "./kind";

const readPool = graphql(`
  query PoolSpec($namespace: String!, $name: String!) {
    pool: standbyPool(namespace: $namespace, name: $name) {
      resourceVersion
      target {
        kind
        name
      }
      replicas
    }
  }
`);

const putPool = graphql(`
  mutation PutPool(
    $namespace: String!
    $name: String!
    $spec: StandbyPoolInput!
    $dryRun: Boolean!
    $resourceVersion: String
  ) {
    pool: putStandbyPool(
      namespace: $namespace
      name: $name
      spec: $spec
      dryRun: $dryRun
      resourceVersion: $resourceVersion
    ) {
      resourceVersion
      replicas
    }
  }
`);

const section: Section = {
  title: "Pool",
  fields: [
    {
      label: "Workload's kind",
      path: ["target", "kind"],
      choices: table.filter(({ standby }) => standby).map(({ name }) => [name, name]),
    },
    { label: "Workload's name", path: ["target", "name"], format: text, hint: "It cannot change later." },
    { label: "Standby pods", path: ["replicas"], format: amount },
  ],
};

function effectsOf(before: Spec | undefined, replicas: number): Effect[] {
  const more = replicas - Number(before?.replicas ?? 0);
  if (more === 0) return [{ text: "No pod starts." }];
  if (more < 0) return [{ text: `It deletes ${plural(-more, "standby pod")}. Serving pods stay.`, atOnce: true }];
  const text = `It starts ${plural(more, "standby pod")}, if the workload exists. Such pods run, in no Service.`;
  return [{ text, atOnce: true }];
}

export const poolEditor: EditableKind = {
  ...poolKind,
  blank(parameters) {
    const [kind, name] = parameters.get("target")?.split("/") ?? ["Deployment"];
    return { target: { kind, name }, replicas: 1 };
  },
  sections: () => [section],
  yamlHint: "",
  async read(ref) {
    // A pool that does not exist is an error, and not null.
    const { resourceVersion, target, replicas } = (await request(readPool, ref)).pool!;
    return { spec: { target, replicas }, version: resourceVersion };
  },
  async put(write) {
    const { pool } = await request(putPool, { ...write, spec: write.spec as StandbyPoolInput });
    return { ...pool, effects: (before) => effectsOf(before, pool.replicas) };
  },
};
