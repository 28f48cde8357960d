import { expect, type Page } from "@playwright/test";
import { button, inspect, region, test } from "../fixtures";
import { confirm } from "../release";

const rows = (page: Page, section: string) => region(page, section).getByRole("listitem");
const row = (page: Page, section: string, name: string) => rows(page, section).filter({ hasText: name });
const yours = "Waiting for your approval";
const others = "Paused, or waiting for others";

test("the first page tells what waits for me from what is frozen or waits for others", async ({ page, cluster }) => {
  const putRules = (app: string, rules: object) =>
    cluster.api("PUT", `rolloutpolicies/${app}`, { selector: { matchLabels: { app } }, rules });
  await Promise.all(["web", "bank", "sale", "front", "back"].map((name) => cluster.deployment(name, 2)));
  await cluster.open(page, `/?namespace=${cluster.namespace}`, "olga", "operator");
  await expect(page.getByText(`Nothing needs you in ${cluster.namespace}`)).toBeVisible();
  await inspect(page, "needs-you-empty");

  await putRules("bank", { approvers: { groups: ["risk"] } });
  await cluster.start("bank-v2", "bank", "shop/bank:v2");
  await cluster.start("web-v2", "web", "shop/web:v2");
  const members = ["front", "back"].map((name) => ({ name, target: { kind: "Deployment", name }, restart: true }));
  const batches = [{ members: { front: 1, back: 1 }, pause: true }];
  await cluster.api("POST", "rolloutgroups", { name: "both", members, batches });
  await cluster.start("sale-v2", "sale", "shop/sale:v2");
  await cluster.expectField("rollout/sale-v2", ".status.reason", "AwaitingApproval");
  await putRules("sale", { freezes: [{ name: "sale", from: "2020-01-01T00:00:00Z", until: "2100-01-01T00:00:00Z" }] });
  await cluster.expectField("rollout/sale-v2", ".status.rules[*].freezes[*].name", "sale");
  await cluster.api("POST", "rollouts/sale-v2/resume", { batch: 0 });
  await expect(row(page, yours, "web-v2")).toContainText("Needs approval");
  await expect(row(page, yours, "both")).toContainText(/Group.*front, back/);
  await expect(rows(page, "Frozen")).toHaveText([/^sale-v2.*the freeze sale/]);
  await expect(rows(page, others)).toHaveText([/^bank-v2.*risk/]);
  await expect(page.getByRole("main").getByRole("listitem")).toHaveCount(4);
  await inspect(page, "needs-you");

  const [first, second] = await rows(page, yours).locator("a.name").allTextContents();
  for (const [name, next] of [
    [first!, page.getByRole("link", { name: second })],
    [second!, page.getByRole("heading", { level: 1 })],
  ] as const) {
    await row(page, yours, name).getByRole("button", { name: "Approve" }).press("Enter");
    await confirm(page, "Approve");
    await expect(row(page, yours, name)).toHaveCount(0);
    await expect(next).toBeFocused();
  }
  await cluster.expectField("rollout/web-v2", ".status.phase", "Succeeded");
  await cluster.expectField("rolloutgroup/both", ".status.phase", "Succeeded");

  await cluster.open(page, "/", "rita", "operator", "risk");
  await expect(rows(page, yours)).toHaveText([/^bank-v2/]);
  await cluster.open(page, "/?search=web");
  await expect(page).toHaveURL("/rollouts?search=web");
  await expect(rows(page, "Finished")).toHaveText([/^web-v2.*Succeeded/]);
  await page.getByLabel("Search").clear();
  await page.getByLabel("Type").selectOption("Groups");
  await expect(page.getByRole("main").getByRole("listitem")).toHaveText([/^both/]);
});

test("what fails comes first and is filtered for, also while its phase looks well", async ({ page, cluster }) => {
  await Promise.all(["canary", "cart", "git", "full", "well"].map((name) => cluster.deployment(name, 2)));
  await cluster.api("PUT", "rolloutpolicies/gated", {
    selector: { matchLabels: { app: "git" } },
    onTemplateChange: "Rollout",
    plan: { batches: [{ replicas: 1, pause: true }] },
  });
  await cluster.start("canary-v2", "canary", "shop/canary:v2-unready-after-2s");
  await cluster.start("cart-v2", "cart", "shop/cart:v2-pull-error", { progressDeadlineSeconds: 5 });
  await cluster.start("well-v2", "well", "shop/well:v2", { batches: [{ replicas: 1, bakeSeconds: 600 }] });
  await cluster.expectField("rolloutpolicy/gated", '.status.conditions[?(@.type=="Ready")].status', "True");
  await cluster.kubectl("set", "image", "deployment/git", "app=shop/git:v2");
  await cluster.open(page, "/");
  await expect(row(page, yours, "git-")).toContainText("From Git or kubectl");
  await row(page, yours, "git-").getByRole("button", { name: "Abort" }).click();
  await confirm(page, "Abort");
  await expect(row(page, "Failing", "git-")).toContainText("still has the rejected template (shop/git:v2)");
  expect(await cluster.field("deployment/git", ".metadata.labels.tidegate\\.dev/intercept")).toBe("rejected");
  await expect(row(page, "Failing", "canary-v2")).toContainText("1 pod failing: NotReady");
  await expect(row(page, "Failing", "cart-v2")).toContainText("Batch failed");
  await expect(rows(page, "In progress")).toHaveText([/^well-v2.*Baking/]);

  // Pod Security refuses new pods once kube-apiserver has seen the label.
  await cluster.kubectl("label", "namespace", cluster.namespace, "pod-security.kubernetes.io/enforce=restricted");
  await expect(() =>
    expect(cluster.kubectl("run", "probe", "--image=a", "--dry-run=server")).rejects.toThrow("PodSecurity"),
  ).toPass();
  await cluster.start("full-v2", "full", "shop/full:v2");
  await expect(row(page, "Failing", "full-v2")).toContainText(/Blocked.*PodSecurity/);
  await inspect(page, "needs-you-failing");

  await page.getByRole("link", { name: "Rollouts", exact: true }).click();
  await expect(rows(page, "In progress")).toHaveCount(1);
  await inspect(page, "rollouts");
  await page.getByLabel("State").selectOption("Failing");
  await expect(page).toHaveURL("/rollouts?state=failing");
  await expect(page.getByRole("main").getByRole("listitem")).toHaveCount(4);
  await page.getByLabel("Search").fill("CART");
  await button(page, "Abort").click();
  await confirm(page, "Abort");
  await expect(page.getByText("No rollout matches.")).toBeVisible();
  await inspect(page, "rollouts-no-match");
  await cluster.expectField("rollout/cart-v2", ".status.reason", "Aborted");
});
