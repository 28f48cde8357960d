import { expect, type Page } from "@playwright/test";
import { deploymentOf } from "../cluster";
import { button, inspect, region, test } from "../fixtures";

const rows = (page: Page, card: string) => region(page, card).locator(".rows > li");

async function previewAndStart(page: Page, name: string, preview: RegExp): Promise<void> {
  await page.getByLabel("Name (optional)").fill(name);
  await button(page, "Preview").click();
  await expect(region(page, "Preview")).toContainText(preview);
  await button(page, "Start rollout").click();
  await expect(page).toHaveURL(new RegExp(`/rollouts/.*/${name}$`));
}

test("a workload is released, superseded, restarted and rolled back from its page", async ({ page, cluster }) => {
  const address = `/workloads/${cluster.namespace}/Deployment/web`;
  await cluster.deployment("web", 2);
  await cluster.open(page, address);
  await expect(rows(page, "Pods")).toHaveCount(2);
  await inspect(page, "workload-plain");

  await button(page, "Release").click();
  await page.getByLabel("Image of app").fill("shop/web:v2-pull-error");
  await previewAndStart(page, "broken", /\+shop\/web:v2-pull-error/);
  await page.goto(`${address}?pods=failing`);
  await expect(rows(page, "Pods")).toHaveText([/revision 2.*(ImagePullBackOff|ErrImagePull)/]);
  await expect(region(page, "Status")).toContainText("1 pod failing");
  await expect(region(page, "Live rollout")).toContainText("broken");
  await expect(rows(page, "Revisions")).toHaveText([/Revision 2.*In rollout.*by broken/, /Revision 1.*Stable/]);
  await inspect(page, "workload-failing");

  // Only the button of that name takes over unasked.
  await button(page, "Restart").click();
  await expect(button(page, "Preview")).toHaveAccessibleDescription(/Supersede the live rollout/);
  await page.goBack();
  await button(page, "Supersede").click();
  await expect(page.getByLabel("Image of app")).toHaveValue("shop/web:v1");
  await page.getByLabel("Image of app").fill("shop/web:v3");
  await page.getByRole("group", { name: "Batch 1" }).getByRole("button", { name: "Remove" }).click();
  await previewAndStart(page, "hotfix", /It ends the live rollout broken.*−shop\/web:v1\+shop\/web:v3/);
  await cluster.expectField("rollout/hotfix", ".status.phase", "Succeeded");
  await cluster.expectField("rollout/broken", ".status.reason", "Superseded");
  await expect.poll(() => cluster.podImages("web")).toEqual(["shop/web:v3", "shop/web:v3"]);

  await page.goto(address);
  await button(page, "Restart").click();
  await page.getByRole("group", { name: "Batch 1" }).getByRole("button", { name: "Remove" }).click();
  await previewAndStart(page, "fresh", /restartedAt/);
  await cluster.expectField("rollout/fresh", ".status.phase", "Succeeded");
  await expect.poll(() => cluster.podImages("web")).toHaveLength(2);
  const restartedAt = () => cluster.field("deployment/web", ".spec.template.metadata.annotations");
  expect(await restartedAt()).toContain("restartedAt");

  await page.goto(address);
  await expect(rows(page, "Past rollouts")).toHaveCount(3);
  await button(page, "Roll back to 1").click();
  await page.getByRole("group", { name: "Batch 1" }).getByRole("button", { name: "Remove" }).click();
  await button(page, "Preview").click();
  const changes = page.getByRole("list", { name: "Changes" }).getByRole("listitem");
  await expect(changes).toHaveText([/Removed.*restartedAt/, /Changed.*image/]);
  await page.getByLabel("Only its images").check();
  await previewAndStart(page, "back", /−shop\/web:v3\+shop\/web:v1/);
  await expect.poll(() => cluster.podImages("web")).toEqual(["shop/web:v1", "shop/web:v1"]);
  expect(await restartedAt()).toContain("restartedAt");
});

test("the list is filtered, and a page has its policy, sidecars, pool and obstacle", async ({ page, cluster }) => {
  const { namespace } = cluster;
  await cluster.open(page, "/workloads");
  await expect(page.getByText("There are no workloads")).toBeVisible();
  await inspect(page, "workloads-empty");

  const selector = { matchLabels: { app: "git" } };
  const policy = { selector, onTemplateChange: "Rollout", plan: { batches: [{ replicas: 1, pause: true }] } };
  await cluster.api("PUT", "rolloutpolicies/gated", policy);
  await Promise.all([cluster.deployment("git", 2), cluster.deployment("paused", 1)]);
  await cluster.kubectl("rollout", "pause", "deployment/paused");
  await cluster.apply(deploymentOf("sick", 1, "shop/sick:v1-pull-error"));
  // kube-apiserver loads the policy's webhook a moment after it is registered.
  const change = ["set", "image", "deployment/git", "app=shop/git:v2"];
  await expect.poll(() => cluster.kubectl(...change, "--dry-run=server", "--output=yaml")).toContain("tidegate.dev/");
  await cluster.kubectl(...change);

  await page.getByLabel("State").selectOption("With a live rollout");
  const listed = page.getByRole("main").getByRole("listitem");
  await expect(listed).toHaveText([/^git.*policy gated.*Needs approval/]);
  await page.getByLabel("State").selectOption("With pods not ready");
  await page.reload();
  await expect(listed).toHaveText([/^sick.*1 not ready/]);
  await page.getByLabel("State").selectOption("In any state");
  await inspect(page, "workloads");

  await page.getByRole("link", { name: "git", exact: true }).click();
  await region(page, "Live rollout").getByRole("button", { name: "Abort" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Abort" }).click();
  await cluster.expectField("deployment/git", ".metadata.labels.tidegate\\.dev/intercept", "rejected");
  const freezes = [{ name: "sale", from: "2020-01-01T00:00:00Z", until: new Date(Date.now() + 3_600_000) }];
  await cluster.api("PUT", "rolloutpolicies/gated", { ...policy, rules: { freezes } });
  await cluster.api("PUT", "sidecarsets/agent", { selector, containers: [{ name: "agent", image: "agent:v1" }] });
  await cluster.api("PUT", "standbypools/spare", { target: { kind: "Deployment", name: "git" }, replicas: 1 });
  await expect(region(page, "Status")).toContainText(/Rejected template.*the freeze sale of policy.*shop\/git:v2/);
  await expect(region(page, "Revisions")).toContainText(
    /Revision 2 .Rejected shop\/git:v2.*by git-.*Stable shop\/git:v1/,
  );
  await expect(region(page, "Policy")).toContainText(/gated.*then approval.*sale/);
  await expect(region(page, "Standby pool")).toContainText(/spare.*1 of 1 ready/);
  await page.reload();
  await expect(region(page, "Sidecars")).toContainText(/agent.*2 not injected/);
  await inspect(page, "workload-rejected");
  await button(page, "Release").click();
  await expect(region(page, "Target")).toContainText("rejected template (shop/git:v2)");
  await expect(page.getByLabel("Image of app")).toHaveValue("shop/git:v1");

  await page.goto(`/workloads/${namespace}/Deployment/paused`);
  await expect(region(page, "Status")).toContainText(/It cannot be rolled out now:.*paused/);
  await expect(button(page, "Release")).toBeDisabled();
  await page.goto(`/workloads/${namespace}/Deployment/nothing`);
  await expect(page.getByText("There is no Deployment nothing")).toBeVisible();
  await cluster.open(page, `/workloads/${namespace}/Deployment/sick`, "victor", "viewer");
  await expect(button(page, "Restart")).toBeDisabled();
  await expect(button(page, "Restart")).toHaveAccessibleDescription(/needs the role operator/);
});

test("a StatefulSet takes the plan of a platform's policy that its operator may not read", async ({
  page,
  cluster,
}) => {
  const { namespace } = cluster;
  const policy = {
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": namespace } },
    selector: {},
    plan: { batches: [{ replicas: 1, pause: true }], progressDeadlineSeconds: 1200 },
  };
  const headers = { Authorization: `Bearer ${await cluster.token("ci", "*=admin")}` };
  const path = `/api/v1/namespaces/tidegate-system/rolloutpolicies/${namespace}`;
  await expect(await page.request.put(path, { headers, data: policy })).toBeOK();
  await cluster.apply({ ...deploymentOf("db", 2), kind: "StatefulSet" });
  await cluster.kubectl("rollout", "status", "statefulset/db");

  await cluster.open(page, `/workloads/${namespace}/StatefulSet/db`, "olga", "operator");
  await expect(region(page, "Policy")).toContainText(`The platform's policy ${namespace} applies`);
  await expect(rows(page, "Pods")).toHaveText([/db-0.*revision 1/, /db-1.*revision 1/]);
  await button(page, "Restart").click();
  await button(page, "Preview").click();
  await expect(region(page, "Preview")).toContainText(/restartedAt.*The values are hidden/);
  await page.goBack();
  await button(page, "Release").click();
  await page.getByLabel("Image of app").fill("shop/db:v2");
  await expect(region(page, "Plan")).toContainText("The preview shows it.");
  await expect(page.getByLabel(/Max surge|Max unavailable|Shift requests/)).toHaveCount(0);
  await previewAndStart(page, "db-v2", /approval.*20 min/);
  await cluster.expectField("rollout/db-v2", ".spec.progressDeadlineSeconds", "1200");
  await expect.poll(() => cluster.podImages("db")).toEqual(["shop/db:v1", "shop/db:v2"]);
});
