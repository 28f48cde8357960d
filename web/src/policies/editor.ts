import { request } from "../api/request";
import { isSame } from "../editor/difference";
import { amount, type Field, listOf, platformFields, type Section, selectorField, text, words } from "../editor/form";
import type { EditableKind, Effect } from "../editor/kind";
import { isMap, itemsOf, type Spec, valueAt, withValue } from "../editor/spec";
import { graphql } from "../generated";
import type { PutPolicyMutation, RolloutPolicyInput } from "../generated/graphql";
import { policyKind } from "./kind";
import { describeSelection, templateChanges } from "./status";

const readSpec = graphql(`
  query PolicySpec($namespace: String!, $name: String!) {
    spec: rolloutPolicySpec(namespace: $namespace, name: $name)
  }
`);

const putPolicy = graphql(`
  mutation PutPolicy(
    $namespace: String!
    $name: String!
    $spec: RolloutPolicyInput!
    $dryRun: Boolean!
    $resourceVersion: String
  ) {
    policy: putRolloutPolicy(
      namespace: $namespace
      name: $name
      spec: $spec
      dryRun: $dryRun
      resourceVersion: $resourceVersion
    ) {
      resourceVersion
      onTemplateChange
      selector
      platformWide
      namespaceSelector
    }
  }
`);

function scope(spec: Spec): Section {
  return {
    title: "Workloads",
    fields: [
      selectorField(spec, "selector", "Workload labels", "Those of the workload itself. Without any, all workloads."),
      ...platformFields(spec),
      {
        label: "When a pod template changes",
        path: ["onTemplateChange"],
        choices: [
          ["Allow: Kubernetes rolls it out", spec.onTemplateChange === "Allow" ? "Allow" : undefined],
          ["Rollout: it goes out by the plan", "Rollout"],
          ["Refuse: only Tidegate may change it", "Refuse"],
        ],
        wide: true,
      },
    ],
  };
}

function plan(spec: Spec): Section {
  const batches = { path: ["plan", "batches"], noun: "Batch", addLabel: "Add a batch", blank: { replicas: "100%" } };
  return {
    title: "Plan",
    about: "What a rollout without batches of its own copies. A last batch of 100% is added if it is missing.",
    fields: [
      {
        label: "If a batch fails",
        path: ["plan", "onFailure"],
        choices: [
          ["Pause", valueAt(spec, ["plan", "onFailure"]) === "Pause" ? "Pause" : undefined],
          ["Roll back", "Rollback"],
        ],
      },
      { label: "Deadline (s)", path: ["plan", "progressDeadlineSeconds"], format: amount, placeholder: "600" },
    ],
    list: listOf(spec, batches, () => [
      { label: "Size", path: ["replicas"], format: amount, placeholder: "1 or 50%" },
      { label: "Bake (s)", path: ["bakeSeconds"], format: amount, placeholder: "0" },
      { label: "Wait for approval", path: ["pause"], whenChecked: true, wide: true },
    ]),
  };
}

function rules(spec: Spec): Section {
  const path = ["rules", "approvers"];
  const approvers: Field[] = [
    { label: "Approvers' groups", path: [...path, "groups"], format: words, hint: "Without any, every operator." },
    { label: "Approvals needed", path: [...path, "count"], format: amount, placeholder: "1" },
    { label: "Not the rollout's creator", path: [...path, "notCreator"], whenChecked: true, wide: true },
  ];
  return {
    title: "Rules",
    fields: [
      { label: "Require the plan", path: ["rules", "requirePlan"], whenChecked: true, wide: true },
      {
        label: "Skipping gates by a promotion",
        path: ["rules", "allowPromote"],
        choices: [
          ["Allowed unless the plan is required", undefined],
          ["Allowed", true],
          ["Refused", false],
        ],
        wide: true,
      },
      { label: "Say who approves", path, whenChecked: {}, wide: true },
      ...(valueAt(spec, path) ? approvers : []),
    ],
  };
}

function freezes(spec: Spec): Section {
  const list = { path: ["rules", "freezes"], noun: "Freeze", addLabel: "Add a freeze", blank: {} };
  return {
    title: "Freezes",
    about: "No batch starts in a freeze. Give each a schedule and a duration, or else from and until.",
    list: listOf(spec, list, () => [
      { label: "Name", path: ["name"], format: text },
      { label: "Schedule", path: ["schedule"], format: text, placeholder: "0 18 * * FRI" },
      { label: "Duration", path: ["duration"], format: text, placeholder: "62h" },
      { label: "Time zone", path: ["timeZone"], format: text, placeholder: "UTC" },
      { label: "From", path: ["from"], format: text, placeholder: "2027-11-26T00:00:00Z" },
      { label: "Until", path: ["until"], format: text, placeholder: "2027-11-30T00:00:00Z" },
    ]),
  };
}

function receivers(spec: Spec): Section {
  const list = { path: ["notify"], noun: "Receiver", addLabel: "Add a receiver", blank: { format: "json" } };
  return {
    title: "Receivers",
    about: "Whom to tell about the rollouts. A Secret in the policy's namespace has each address.",
    list: listOf(spec, list, () => [
      { label: "Secret", path: ["secretRef", "name"], format: text },
      {
        label: "Format",
        path: ["format"],
        choices: [
          ["JSON", "json"],
          ["Slack", "slack"],
        ],
      },
      { label: "Events", path: ["events"], format: words, hint: "Such as Failed. Without any, all.", wide: true },
    ]),
  };
}

/** A batch's nodeSelector is a map in the spec, and a list in GraphQL's input. The server checks the rest. */
function asInput(spec: Spec): RolloutPolicyInput {
  let input: unknown = spec;
  for (const i of itemsOf(valueAt(spec, ["plan", "batches"])).keys()) {
    const path = ["plan", "batches", i, "nodeSelector"];
    const selector = valueAt(spec, path);
    if (!isMap(selector)) continue;
    const list = Object.entries(selector).map(([key, value]) => ({ key, value }));
    input = withValue(input, path, list);
  }
  return input as RolloutPolicyInput;
}

/** Whether a policy keeps an applied template from reaching all pods unchecked. */
function isGating(spec: Spec): boolean {
  const isGate = (batch: unknown) => ["pause", "bakeSeconds", "checks"].some((key) => valueAt(batch, [key]));
  const hasGate = itemsOf(valueAt(spec, ["plan", "batches"])).some(isGate);
  return spec.onTemplateChange === "Refuse" || (spec.onTemplateChange === "Rollout" && hasGate);
}

function effectsOf(before: Spec | undefined, after: Spec, policy: PutPolicyMutation["policy"]): Effect[] {
  const effects: Effect[] = [
    { text: `It selects ${describeSelection(policy)}.`, atOnce: policy.selector === "" },
    { text: `No running pod changes. ${templateChanges[policy.onTemplateChange]}` },
  ];
  if (before && ["selector", "namespaceSelector"].some((key) => !isSame(before[key], after[key]))) {
    effects.push({ text: "Workloads that it no longer selects lose its gates and its rules.", atOnce: true });
  }
  if (before && isGating(before) && !isGating(after)) {
    effects.push({ text: "From now on, a change of a pod template reaches all pods with no gate.", atOnce: true });
  }
  if (before && !isSame(before.plan, after.plan)) effects.push({ text: "Live rollouts keep the plan that they have." });
  const changed = ["rules", "selector", "namespaceSelector"].some((key) => !isSame(before?.[key], after[key]));
  if (changed && after.rules) {
    effects.push({ text: "The rules also reach live rollouts, and a freeze holds their next batches.", atOnce: true });
  }
  if (changed && before?.rules) effects.push({ text: "Live rollouts keep the rules that have reached them before." });
  return effects;
}

export const policyEditor: EditableKind = {
  ...policyKind,
  blank: () => ({ selector: {}, plan: { batches: [{ replicas: 1, pause: true }, { replicas: "100%" }] } }),
  sections: (spec) => [scope(spec), plan(spec), rules(spec), freezes(spec), receivers(spec)],
  yamlHint: "Checks, traffic and budgets are only here.",
  read: async (ref) => ({ spec: (await request(readSpec, ref)).spec as Spec }),
  async put(write) {
    const { policy } = await request(putPolicy, { ...write, spec: asInput(write.spec) });
    return { ...policy, effects: (before) => effectsOf(before, write.spec, policy) };
  },
};
