import { request } from "../api/request";
import { amount, listOf, platformFields, type Section, selectorField, text } from "../editor/form";
import type { EditableKind, Effect } from "../editor/kind";
import type { Spec } from "../editor/spec";
import { graphql } from "../generated";
import type { PutSidecarSetMutation } from "../generated/graphql";
import { plural } from "../parts/format";
import { sidecarSetKind } from "./kind";

const readSpec = graphql(`
  query SidecarSetSpec($namespace: String!, $name: String!) {
    spec: sidecarSetSpec(namespace: $namespace, name: $name)
  }
`);

const putSet = graphql(`
  mutation PutSidecarSet(
    $namespace: String!
    $name: String!
    $spec: Map!
    $dryRun: Boolean!
    $resourceVersion: String
  ) {
    set: putSidecarSet(
      namespace: $namespace
      name: $name
      spec: $spec
      dryRun: $dryRun
      resourceVersion: $resourceVersion
    ) {
      resourceVersion
      matchedPods
      updatedPods
      notInjectedPods
      needsRecreatePods
      updateStrategy {
        maxUnavailable
        paused
      }
    }
  }
`);

function sections(spec: Spec): Section[] {
  const containers = { path: ["containers"], noun: "Container", addLabel: "Add a container", blank: {} };
  return [
    {
      title: "Pods",
      fields: [selectorField(spec, "selector", "Pod labels", "A pod must have all of them."), ...platformFields(spec)],
    },
    {
      title: "Containers",
      list: listOf(spec, containers, () => [
        { label: "Name", path: ["name"], format: text },
        { label: "Image", path: ["image"], format: text },
        { label: "Mount the application's volumes", path: ["shareVolumeMounts"], whenChecked: true, wide: true },
      ]),
    },
    {
      title: "Upgrades",
      fields: [
        { label: "Max unavailable", path: ["updateStrategy", "maxUnavailable"], format: amount, placeholder: "10%" },
        { label: "Drain (s)", path: ["updateStrategy", "drainSeconds"], format: amount, placeholder: "0" },
        { label: "Paused", path: ["updateStrategy", "paused"], whenChecked: true, wide: true },
      ],
    },
  ];
}

/** A dry run counts the pods against the new spec. */
function effectsOf(set: PutSidecarSetMutation["set"]): Effect[] {
  const { paused, maxUnavailable } = set.updateStrategy;
  const outOfReach = set.notInjectedPods + set.needsRecreatePods;
  const inPlace = set.matchedPods - set.updatedPods - outOfReach;
  const effects: Effect[] = [];
  if (inPlace > 0 && !paused) {
    const text =
      `Sidecars restart in ${plural(inPlace, "running pod")}, ${maxUnavailable} at a time, with no gate and no bake. ` +
      "To have gates, use Upgrade in batches instead.";
    effects.push({ text, atOnce: true, gist: "Sidecars restart" });
  } else {
    effects.push({ text: `No running pod changes${inPlace > 0 ? " while upgrades are paused" : ""}.` });
  }
  if (outOfReach > 0) effects.push({ text: `${plural(outOfReach, "pod")} must be recreated to get these sidecars.` });
  if (set.matchedPods === 0) effects.push({ text: "It matches no pod at present." });
  return [...effects, { text: "Every matching pod that is created from now on gets these sidecars." }];
}

export const sidecarSetEditor: EditableKind = {
  ...sidecarSetKind,
  blank: () => ({ selector: {}, containers: [{ name: "agent" }] }),
  sections,
  yamlHint: "Init containers, env, resources and volumes are only here.",
  read: async (ref) => ({ spec: (await request(readSpec, ref)).spec as Spec }),
  async put(write) {
    const { set } = await request(putSet, write);
    return { ...set, effects: () => effectsOf(set) };
  },
};
