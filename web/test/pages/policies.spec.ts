import { expect } from "@playwright/test";
import { deploymentOf, markup } from "../cluster";
import { button, inspect, region, test } from "../fixtures";
import { beforeNextWrite, confirmDeletion, expectErrorAt, field, item, preview, yamlOf } from "./editing";

function policyOf(spec: object): object {
  return { apiVersion: "tidegate.dev/v1alpha1", kind: "RolloutPolicy", metadata: { name: "prod" }, spec };
}

test("a policy is created from the form and its YAML, shown, and deleted", async ({ page, cluster, pageErrors }) => {
  await cluster.apply(deploymentOf("web", 0), deploymentOf("batch", 0));
  await cluster.kubectl("patch", "deployment/batch", `--patch={"spec":{"paused":true}}`);
  await cluster.open(page, "/policies");
  await expect(page.getByText("There are no policies")).toBeVisible();
  await inspect(page, "policies-empty");
  await page.getByRole("link", { name: "New policy" }).click();
  await field(page, "Name").fill("prod");

  for (const [typed, fault] of [
    ["tier=web, app", /Write app as key=value/],
    ["app=a, app=b", /Give the key app only once/],
  ] as const) {
    await field(page, "Workload labels").fill(typed);
    await expectErrorAt(field(page, "Workload labels"), fault);
    await button(page, "Preview").click();
    await expect(field(page, "Workload labels")).toBeFocused();
  }
  await yamlOf(page).fill("selector: {}\n---\nplan: {}");
  await expectErrorAt(yamlOf(page), /Line 2: A second document/);
  await expect(button(page, "Preview")).toBeDisabled();
  await expect(field(page, "Workload labels")).toBeDisabled();
  await yamlOf(page).fill("selector: {}\nplan:\n  maxSurg: 1");
  await button(page, "Preview").click();
  await expectErrorAt(yamlOf(page), /Line 3, plan.maxSurg: /);
  // GraphQL refuses an unknown field with that status, which the browser itself logs.
  await expect.poll(() => pageErrors).toEqual([expect.stringContaining("422")]);
  pageErrors.pop();
  await yamlOf(page).fill(
    "selector: {}\nplan:\n  maxSurge: -1\n  batches:\n    - {replicas: 1, nodeSelector: {zone: a}}",
  );
  await field(item(page, "Batch 1"), "Size").fill("150%");
  await button(page, "Preview").click();
  await expectErrorAt(field(item(page, "Batch 1"), "Size"), /150%/);
  await yamlOf(page).fill((await yamlOf(page).inputValue()).replace("150%", "50%"));
  await expect(field(item(page, "Batch 1"), "Size")).toHaveValue("50%");
  await button(page, "Add a freeze").click();
  await field(item(page, "Freeze 1"), "Name").fill("weekend");
  await field(page, "Schedule").fill("on Fridays");
  await field(page, "Duration").fill("62h");
  await button(page, "Preview").click();
  await expectErrorAt(field(page, "Schedule"), /./);
  await expectErrorAt(yamlOf(page), /Line 3, plan.maxSurge/);
  await expect(field(page, "Schedule")).toBeFocused();
  await inspect(page, "policy-editor-errors");

  await yamlOf(page).fill((await yamlOf(page).inputValue()).replace("-1", "2"));
  await field(page, "Schedule").fill("0 18 * * FRI");
  await page.getByLabel("When a pod template changes").selectOption({ label: "Rollout: it goes out by the plan" });
  await field(page, "Wait for approval").check();
  await field(page, "Say who approves").check();
  await field(page, "Approvers' groups").pressSequentially("sre, dba");
  await button(page, "Add a receiver").click();
  await field(page, "Secret").fill("chat");
  await preview(page, /At once: It selects every workload\.No running pod changes/);
  expect(await cluster.field("rolloutpolicy/prod", ".metadata.name")).toBe("");
  await button(page, "Create").click();

  await expect(region(page, "Status")).toContainText("1 unserved");
  expect(JSON.parse(await cluster.field("rolloutpolicy/prod", ".spec"))).toMatchObject({
    onTemplateChange: "Rollout",
    plan: { maxSurge: 2, batches: [{ replicas: "50%", pause: true, nodeSelector: { zone: "a" } }] },
    rules: { approvers: { groups: ["sre", "dba"] }, freezes: [{ name: "weekend", schedule: "0 18 * * FRI" }] },
    notify: [{ secretRef: { name: "chat" } }],
  });
  await expect(region(page, "Plan")).toContainText(/Batch 150%nodes with zone=a, then approvalBatch 2100%/);
  await expect(region(page, "Rules")).toContainText(/from sre or dba.*weekend: for 62h/);
  await expect(region(page, "Receivers")).toContainText("Secret chat");
  await expect(region(page, "Workloads").getByRole("listitem")).toHaveText([/^batch.*Unserved.*paused/, /^web/]);
  await inspect(page, "policy");
  await page.getByRole("link", { name: "Policies" }).click();
  await expect(page.getByRole("main").getByRole("listitem")).toHaveText([/prod.*1 unserved.*2 workloads/]);
  await inspect(page, "policies");

  await page.getByRole("link", { name: "prod" }).click();
  await confirmDeletion(page, "no gates");
  await expect(page.getByText("There are no policies")).toBeVisible();
  await cluster.expectField("rolloutpolicy/prod", ".metadata.name", "");
});

test("a save replaces nobody's work, and a change of status is no conflict", async ({ page, cluster }) => {
  const checks = [{ name: "errors", prometheus: { query: "vector(0)", min: 0, max: 0.5 } }];
  const match = [{ headers: [{ name: "x-canary", value: "yes" }] }];
  const batches = [{ replicas: 1, weight: 0, match, bakeSeconds: 60, checks }];
  const plan = { maxSurge: 3, batches, traffic: { httpRoute: "{{target}}", service: "{{target}}" } };
  const freezes = [{ name: "sale", from: "2020-11-26T00:00:00Z", until: "2020-11-30T00:00:00Z" }];
  const rest = { selector: {}, rules: { allowPromote: false, freezes } };
  await cluster.open(page, "/policies/new");
  await field(page, "Name").fill("prod");
  await preview(page, "The server accepts this");
  await beforeNextWrite(page, () => cluster.apply(policyOf({ ...rest, plan })));
  await button(page, "Create").click();
  await expectErrorAt(field(page, "Name"), /There is already a policy prod/);
  expect(await cluster.field("rolloutpolicy/prod", ".spec.plan.maxSurge")).toBe("3");

  await page.goto(`/policies/${cluster.namespace}/prod/edit`);
  await field(page, "Deadline (s)").fill("90");
  await preview(page, /plan.progressDeadlineSeconds.*90/);
  await beforeNextWrite(page, () => cluster.apply(policyOf({ ...rest, plan: { ...plan, maxSurge: 4 } })));
  await button(page, "Save").click();
  await expect(region(page, "Their edit")).toContainText(/plan.maxSurge.*3.*4/);
  expect(await cluster.field("rolloutpolicy/prod", ".spec.plan.progressDeadlineSeconds")).not.toBe("90");
  await inspect(page, "policy-editor-conflict");

  await button(page, "Combine with mine").click();
  await preview(page, "plan.progressDeadlineSeconds");
  await beforeNextWrite(page, async () => {
    await cluster.apply(deploymentOf("web", 0));
    await cluster.expectField("rolloutpolicy/prod", ".status.workloads", "1");
  });
  await button(page, "Save").click();
  await expect(region(page, "Plan")).toContainText("90 s without progress");
  const stored = JSON.parse(await cluster.field("rolloutpolicy/prod", ".spec")) as unknown;
  expect(stored).toMatchObject({ ...rest, plan: { ...plan, maxSurge: 4, progressDeadlineSeconds: 90 } });
});

test("a draft outlasts a reload but no sign-out, and a viewer can change nothing", async ({ page, cluster }) => {
  await cluster.apply(policyOf({ selector: { matchLabels: { app: markup } } }));
  await cluster.open(page, "/sidecars/new");
  await yamlOf(page).fill("containers: [{name: agent, env: [{name: KEY, value: hunter2}]}]");
  await page.reload();
  await expect(yamlOf(page)).toHaveValue(/hunter2/);
  await expect(page.getByText("your unsaved draft")).toBeVisible();
  expect(await page.evaluate(() => JSON.stringify([localStorage, location.href]))).not.toContain("hunter2");

  await button(page, "Sign out").click();
  await page.getByLabel(/paste a token|^Token/i).fill(await cluster.token("victor", "viewer"));
  await page.keyboard.press("Enter");
  await field(page, "Name").first().fill("agent");
  expect(await page.evaluate(() => JSON.stringify(sessionStorage))).not.toContain("hunter2");
  const why = page.getByText(`This needs the role admin in ${cluster.namespace}; you have viewer.`);
  await expect(why).toBeVisible();
  await expect(button(page, "Preview")).toBeDisabled();

  await page.goto(`/policies/${cluster.namespace}/prod`);
  await expect(region(page, "Status")).toContainText("Invalid selectors");
  await expect(page.getByRole("main").locator("img")).toHaveCount(0);
  await expect(why).toBeVisible();
  await expect(button(page, "Edit")).toBeDisabled();
  await expect(button(page, "Delete")).toBeDisabled();
  await inspect(page, "policy-invalid");
});
