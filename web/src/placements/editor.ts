import { request } from "../api/request";
import { isSame } from "../editor/difference";
import { amount, type Field, listOf, type Section, selectorField, text } from "../editor/form";
import type { EditableKind, Effect, Ref } from "../editor/kind";
import { itemsOf, type Spec, valueAt } from "../editor/spec";
import { graphql } from "../generated";
import type { PutPlacementMutation } from "../generated/graphql";
import { plural } from "../parts/format";
import { placementKind } from "./kind";

const readSpec = graphql(`
  query PlacementSpec($namespace: String!, $name: String!) {
    spec: placementSpec(namespace: $namespace, name: $name)
  }
`);

const putPlacement = graphql(`
  mutation PutPlacement($namespace: String!, $name: String!, $spec: Map!, $dryRun: Boolean!, $resourceVersion: String) {
    placement: putPlacement(
      namespace: $namespace
      name: $name
      spec: $spec
      dryRun: $dryRun
      resourceVersion: $resourceVersion
    ) {
      resourceVersion
      choice {
        chosen
        dropped
      }
      strategy {
        maxUnavailable
      }
    }
  }
`);

function blankDeployment(name: string): Spec {
  const labels = { app: name };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name },
    spec: {
      replicas: 1,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [{ name: "app" }] } },
    },
  };
}

function manifestFields(manifest: unknown): Field[] {
  const containers = ["spec", "template", "spec", "containers"];
  const images = itemsOf(valueAt(manifest, containers)).map((container, i) => ({
    label: `Image of ${text.show(valueAt(container, ["name"]) ?? "the container")}`,
    path: [...containers, i, "image"],
    format: text,
  }));
  const kind = text.show(valueAt(manifest, ["kind"]) ?? "object");
  return [{ label: `Name of the ${kind}`, path: ["metadata", "name"], format: text }, ...images];
}

function sections(spec: Spec, { name }: Ref): Section[] {
  const blank = blankDeployment(name || "app");
  const manifests = { path: ["manifests"], noun: "Object", addLabel: "Add a Deployment", blank };
  return [
    { title: "Objects", list: listOf(spec, manifests, manifestFields) },
    {
      title: "Clusters",
      fields: [
        selectorField(spec, "clusterSelector", "Cluster labels", "Without any, all that admit the namespace."),
        { label: "Number of clusters", path: ["numberOfClusters"], format: amount, placeholder: "All" },
        { label: "Order by label", path: ["strategy", "orderBy"], format: text, placeholder: "tidegate.dev/order" },
        { label: "Max unavailable", path: ["strategy", "maxUnavailable"], format: amount, placeholder: "1" },
        { label: "Max surge", path: ["strategy", "maxSurge"], format: amount, placeholder: "1" },
        { label: "Take over objects that others have made", path: ["applyStrategy", "force"], whenChecked: true },
      ],
    },
  ];
}

function objectsOf(spec: Spec): string[] {
  const nameOf = (manifest: unknown) => [valueAt(manifest, ["kind"]), valueAt(manifest, ["metadata", "name"])];
  return itemsOf(spec.manifests).map((manifest) => nameOf(manifest).map(text.show).join(" "));
}

function listOfClusters(names: string[]): string {
  return `${plural(names.length, "cluster")} (${names.join(", ")})`;
}

function effectsOf(before: Spec | undefined, after: Spec, placement: PutPlacementMutation["placement"]): Effect[] {
  const { chosen = [], dropped = [] } = placement.choice ?? {};
  const wantsNone = after.numberOfClusters === 0;
  const noChoice = `It chooses no cluster${wantsNone ? "" : ": none that admits the namespace has those labels"}.`;
  if (!before && chosen.length === 0) return [{ text: noChoice }];
  if (!before) {
    return [
      { text: `The objects are created in ${listOfClusters(chosen)}, all together and with no gate.`, atOnce: true },
    ];
  }

  const changed = (...keys: string[]): boolean => keys.some((key) => !isSame(before[key], after[key]));
  const removed = objectsOf(before).filter((object) => !objectsOf(after).includes(object));
  const texts = [
    changed("manifests", "overrides") &&
      `The change goes to the clusters, ${placement.strategy.maxUnavailable} at a time, with no gate and no bake. ` +
        "New images can have gates: use Roll out in batches instead.",
    removed.length > 0 && `These are deleted in every cluster, unless they hold data: ${removed.join(", ")}.`,
    changed("clusterSelector", "numberOfClusters") &&
      (chosen.length > 0 ? `It chooses ${listOfClusters(chosen)}.` : noChoice),
    // A selector that matches nothing empties no cluster.
    (chosen.length > 0 || wantsNone) && dropped.length > 0 && `Its objects are deleted in ${listOfClusters(dropped)}.`,
    changed("applyStrategy") && "Every cluster gets the new way of applying, all together.",
  ].filter((text) => text !== false);
  if (texts.length === 0) return [{ text: "No object changes for this. It sets how changes move from now on." }];
  return texts.map((text) => ({ text, atOnce: true }));
}

const unjudged: Effect = { text: "No cluster has been asked yet, and one may still refuse an object." };

export const placementEditor: EditableKind = {
  ...placementKind,
  blank: () => ({ manifests: [] }),
  sections,
  yamlHint: "Whole manifests and the overrides are only here.",
  read: async (ref) => ({ spec: (await request(readSpec, ref)).spec as Spec }),
  async put(write) {
    const { placement } = await request(putPlacement, write);
    return { ...placement, effects: (before) => [...effectsOf(before, write.spec, placement), unjudged] };
  },
};
