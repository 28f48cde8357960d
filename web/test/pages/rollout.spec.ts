import { expect } from "@playwright/test";
import { deploymentOf, markup } from "../cluster";
import { button, inspect, region, test } from "../fixtures";
import { command, confirm, dialog, expectPods, status, timeline } from "../release";

function policyOf(spec: object): object {
  return { selector: { matchLabels: { app: "web" } }, ...spec };
}

test("a rollout is approved and undone, and then says so", async ({ page, cluster }) => {
  const address = `/rollouts/${cluster.namespace}/web-v2`;
  await cluster.deployment("web", 2);
  await cluster.open(page, "/rollouts/kube-system/secret", "victor", "viewer");
  await expect(page.getByRole("alert")).toContainText("needs the role viewer");
  await page.goto(address);
  await expect(page.getByText("There is no rollout web-v2")).toBeVisible();
  await cluster.start("web-v2", "web", "shop/web:v2", { reason: markup, labels: { commit: "abc123" } });
  await expect(status(page)).toContainText("Needs approval");
  await expect(page.getByText(`This needs the role operator in ${cluster.namespace}; you have viewer.`)).toBeVisible();
  for (const name of ["Approve", "Promote", "Abort", "Edit batches"]) await expect(button(page, name)).toBeDisabled();
  await expect(page.getByRole("button", { name: /: new, ready/ })).toHaveCount(1);
  await expect(page.getByRole("button", { name: /: old, ready/ })).toHaveCount(1);
  await expect(region(page, "About")).toContainText(`CreatorciReason${markup}Labelscommit=abc123`);
  const workload = `/workloads/${cluster.namespace}/Deployment/web`;
  await expect(page.getByRole("link", { name: "Deployment web" })).toHaveAttribute("href", workload);

  await cluster.open(page, address);
  await button(page, "Approve").dblclick({ delay: 150 });
  await confirm(page, "Approve", "looks fine");
  await expect(status(page)).toContainText("Succeeded");
  await expect(timeline(page).first()).toContainText("Approved by grace: looks fine");
  await expect(region(page, "History")).toContainText("approve batch 1 by grace");
  await expect(page.getByRole("main")).not.toContainText(/batch 0/i);
  await expectPods(cluster, "web", ["shop/web:v2", "shop/web:v2"]);

  await button(page, "Undo").click();
  await expect(dialog(page).getByRole("list", { name: "Changes" })).toContainText(/image.*shop\/web:v2.*shop\/web:v1/);
  await inspect(page, "rollout-undo");
  await confirm(page, "Undo", "too slow");
  await expect(status(page)).toContainText(/Succeeded.*shop\/web:v2 → shop\/web:v1/);
  await expect(region(page, "About")).toContainText("too slow");
  await expectPods(cluster, "web", ["shop/web:v1", "shop/web:v1"]);
  await page.getByRole("link", { name: "web-v2", exact: true }).click();
  await expect(status(page)).toContainText("This rollout has been undone by");
  await cluster.open(page, address, "victor", "viewer");
  await expect(button(page, "Undo")).toBeDisabled();
});

test("a question outlasts its row's move, and an outage leaves only pause and abort", async ({ page, cluster }) => {
  await cluster.deployment("web", 2);
  await cluster.start("web-v2", "web", "shop/web:v2-never-ready");
  let cut = (): void => {};
  let isDown = false;
  await page.routeWebSocket(/graphql/, (socket) => {
    cut = () => void socket.close();
    if (isDown) cut();
    else socket.connectToServer();
  });
  await cluster.open(page, `/rollouts/${cluster.namespace}/web-v2`);
  await expect(timeline(page).first()).toContainText("Running");
  await button(page, "Edit batches").click();
  isDown = true;
  cut();
  await expect(button(page, "Promote")).toHaveAccessibleDescription(/The page is not live/);
  for (const name of ["Promote", "Save batches"]) await expect(button(page, name)).toBeDisabled();
  await button(page, "Pause").click();
  await cluster.expectField("rollout/web-v2", ".status.reason", "PausedByUser");

  isDown = false;
  await page.reload();
  await expect(timeline(page).first()).toContainText("Paused");
  await page.goto("/rollouts");
  await button(page, "Abort").click();
  await cluster.api("POST", "rollouts/web-v2/resume");
  await expect(page.locator('[aria-label="In progress"]')).toContainText("web-v2");
  await confirm(page, "Abort");
  await expect(page.getByRole("heading", { level: 1 })).toBeFocused();
  await cluster.expectField("rollout/web-v2", ".status.phase", "RolledBack");
});

test("a crashing canary is in the way of an approval, and can be filtered for", async ({ page, cluster }) => {
  await cluster.deployment("web", 3);
  await cluster.start("web-v2", "web", "shop/web:v2");
  await cluster.open(page, `/rollouts/${cluster.namespace}/web-v2?pods=failing`);
  await expect(status(page)).toContainText("Needs approval");
  await expect(region(page, "Pods")).toContainText("No pod is failing.");
  const canary = await cluster.field("pods", '.items[?(@.spec.containers[0].image=="shop/web:v2")].metadata.name');

  await button(page, "Approve").click();
  await expect(dialog(page)).toContainText("Batch 2 takes that to 3.");
  await cluster.kubectl("set", "image", `pod/${canary}`, "app=shop/web:v2-crash-loop");
  await expect(page.locator(".status")).toContainText("CrashLoopBackOff");
  await confirm(page, "Approve");
  await expect(dialog(page)).toContainText(`has changed since you looked. Now failing: ${canary}`);
  await page.keyboard.press("Escape");
  await expect(region(page, "Pods").locator("dl")).toHaveText([new RegExp(`${canary}.*new, failing`)]);

  await button(page, "Approve").click();
  await expect(dialog(page)).toContainText(`1 pod is failing${canary} (new): `);
  await inspect(page, "rollout-approve-crashing");
  await page.keyboard.press("Enter");
  await expect(dialog(page)).toBeHidden();
  expect(await cluster.field("rollout/web-v2", ".spec.commands")).toBe("");
});

test("a failed batch is retried, and an open question ends with the sign-in", async ({ page, cluster }) => {
  await cluster.deployment("web", 2);
  await cluster.start("web-v2", "web", "shop/web:v2-pull-error", { progressDeadlineSeconds: 3 });
  await cluster.open(page, `/rollouts/${cluster.namespace}/web-v2`);
  await expect(status(page)).toContainText("Batch failed");
  await expect(page.getByRole("button", { name: /: new, failing/ })).toHaveCount(1);
  await button(page, "Retry").click();
  await expect(region(page, "History")).toContainText(/retry( batch 1)? by grace/);
  await expect(status(page)).toContainText(/Batch failed.*The image cannot be pulled.*The 1st batch made no progress/);
  await inspect(page, "rollout-failed");

  await button(page, "Abort").click();
  await expect(dialog(page)).toBeVisible();
  const refusal = { errors: [{ message: "the token has expired", extensions: { code: "UNAUTHENTICATED" } }] };
  await page.route("/graphql", (route) => route.fulfill({ json: refusal }));
  // A change of the rollout makes the page ask for its pods.
  await cluster.kubectl("annotate", "rollout/web-v2", "touched=once");
  await expect(page.getByLabel(/token/i)).toBeVisible();
  await page.unrouteAll();
  await page.getByLabel(/token/i).fill(await cluster.token("olga", "operator"));
  await page.keyboard.press("Enter");
  await expect(status(page)).toContainText("Batch failed");
  await expect(dialog(page)).toHaveCount(0);

  await command(page, "Abort");
  await expect(status(page)).toContainText("Rolled back");
  await expect(timeline(page)).toContainText(["Failed", "Never started"]);
  expect(await cluster.field("rollout/web-v2", ".spec.commands[*].actor")).toBe("grace olga");
  await expectPods(cluster, "web", ["shop/web:v1", "shop/web:v1"]);
});

test("a change from Git supersedes, is rejected, and is retried", async ({ page, cluster }) => {
  const plan = { batches: [{ replicas: 1, pause: true }] };
  await cluster.deployment("web", 2);
  await cluster.api("PUT", "rolloutpolicies/gated", policyOf({ onTemplateChange: "Rollout", plan }));
  await cluster.expectField("rolloutpolicy/gated", '.status.conditions[?(@.type=="Ready")].status', "True");
  await cluster.api("POST", "rollouts", { name: "fresh", target: { kind: "Deployment", name: "web" }, restart: true });
  await cluster.open(page, `/rollouts/${cluster.namespace}/fresh`);
  await expect(status(page)).toContainText(/Needs approval.*It restarts the pods/);
  await expect(region(page, "About")).toContainText(`Plan of${cluster.namespace}/gated`);

  await cluster.apply(deploymentOf("web", 2, "shop/web:v2"));
  await expect(status(page)).toContainText("Superseded");
  await expect(timeline(page).first()).toContainText("Stopped");
  await page.getByRole("link", { name: /^web-/ }).click();
  await expect(status(page)).toContainText(/Needs approval.*A change of the pod template started it./);
  const name = await cluster.field("rollout/fresh", ".status.supersededBy");
  const creator = await cluster.field(`rollout/${name}`, ".status.history[0].actor");
  await expect(region(page, "About")).toContainText(`Creator${creator}SourceA change of the pod template`);

  await command(page, "Abort");
  await expect(status(page)).toContainText("rejected template (shop/web:v2) in its spec, and its pods run shop/web:v1");
  await expect(timeline(page)).toContainText(["Stopped", "Never started"]);
  await expectPods(cluster, "web", ["shop/web:v1", "shop/web:v1"]);
  await inspect(page, "rollout-rejected");

  await button(page, "Retry the template").click();
  await expect(dialog(page)).toContainText("shop/web:v1 → shop/web:v2");
  await confirm(page, "Retry");
  await expect(status(page)).toContainText(new RegExp(`Needs approval.*It tries the template of ${name} again`));
  await expectPods(cluster, "web", ["shop/web:v1", "shop/web:v2"]);
});

test("rules are explained, and only an admin is offered an override", async ({ page, cluster }) => {
  const address = `/rollouts/${cluster.namespace}/web-v2`;
  const approvers = { count: 2, groups: ["sre"] };
  const freezes = [{ name: "sale", from: "2020-01-01T00:00:00Z", until: new Date(Date.now() + 3_600_000) }];
  await cluster.deployment("web", 3);
  await cluster.api("PUT", "rolloutpolicies/rules", policyOf({ rules: { approvers } }));
  await cluster.start("web-v2", "web", "shop/web:v2", {
    batches: [1, 2].map((replicas) => ({ replicas, pause: true })),
  });
  await cluster.open(page, address, "olga", "operator", "sre");
  await expect(status(page)).toContainText("Batch 1 waits for 2 approvals.");
  await command(page, "Approve", markup);
  await expect(status(page)).toContainText("Batch 1 is approved by olga, and waits for 1 more approval.");
  await expect(timeline(page).first()).toContainText(`Approved by olga: ${markup}1 of 2 approvals, from sre`);
  await expect(button(page, "Approve")).toBeDisabled();
  await expect(button(page, "Approve")).toHaveAccessibleDescription(/already/);
  await expect(button(page, "Promote")).toBeDisabled();
  await expect(button(page, "Promote")).toHaveAccessibleDescription(/rules asks for 2 approvals/);

  await cluster.api("PUT", "rolloutpolicies/rules", policyOf({ rules: { approvers, freezes } }));
  await cluster.expectField("rollout/web-v2", ".status.rules[*].freezes[*].name", "sale");
  await cluster.api("POST", "rollouts/web-v2/resume", { batch: 0 }, await cluster.token("sam", "operator", "sre"));
  await expect(status(page)).toContainText(/Frozen.*No batch starts until .*, when the freeze sale of policy/);
  await expect(button(page, "Approve")).toBeDisabled();
  await expect(button(page, "Pause")).toBeEnabled();

  await page.goto(`/policies/${cluster.namespace}/rules`);
  await expect(region(page, "Status")).toContainText(/^!Frozen.*No batch starts in the freeze sale/);

  await cluster.open(page, address);
  await expect(button(page, "Promote")).toBeEnabled();
  await button(page, "Resume").click();
  await expect(dialog(page)).toContainText(`Override the rule freezes of ${cluster.namespace}/rules?`);
  await expect(button(page, "Override")).toBeDisabled();
  await confirm(page, "Override", "INC-42");
  await expect(status(page)).toContainText(/by grace.*Reason: INC-42.*Overrides freezes of .*rules \(sale\)/);
  await expect(status(page)).toContainText("Batch 2 waits for 2 approvals.");
  await expect(page.getByText(/Only an override lets you approve.*sre/)).toBeVisible();
  await inspect(page, "rollout-rules");
  expect(await cluster.field("rollout/web-v2", ".spec.commands[?(@.override==true)].reason")).toBe("INC-42");
  await expectPods(cluster, "web", ["shop/web:v1", "shop/web:v2", "shop/web:v2"]);
});

test("the nodes that a rollout leaves out are named", async ({ page, cluster }) => {
  const { namespace } = cluster;
  // The taint keeps the pods of other tests away.
  const nodeOf = (name: string): string => `{apiVersion: v1, kind: Node,
    metadata: {name: ${namespace}-${name}, labels: {pool: ${namespace}, sandbox.tidegate.dev/simulated: "true"}},
    spec: {taints: [{key: ${namespace}, effect: NoSchedule}]}}`;
  await cluster.apply(
    nodeOf("a"),
    nodeOf("b"),
    `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
      template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "shop/web:v1"}],
        nodeSelector: {pool: ${namespace}}, tolerations: [{key: ${namespace}}]}}}}`,
  );
  await cluster.expectField("daemonset/web", ".status.numberReady", "2");
  await cluster.kubectl("cordon", `${namespace}-b`);
  await cluster.start("web-v2", "web", "shop/web:v2", { target: { kind: "DaemonSet", name: "web" } });
  await cluster.open(page, `/rollouts/${namespace}/web-v2`);
  await expect(region(page, "Left out").getByRole("listitem")).toHaveText([`${namespace}-b: Cordoned`]);
  await expectPods(cluster, "web", ["shop/web:v1", "shop/web:v2"]);
});
