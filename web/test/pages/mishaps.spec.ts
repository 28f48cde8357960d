import { expect } from "@playwright/test";
import { button, inspect, region, test } from "../fixtures";
import { confirm } from "../release";
import { field, preview } from "./editing";

test("a page whose script cannot be had says so, and the others go on", async ({ page, cluster, pageErrors }) => {
  await cluster.open(page, "/policies");
  await page.route("**/EditorPage-*.js", (route) => route.abort());
  await page.getByRole("link", { name: "New policy" }).click();
  await expect(page.getByRole("alert")).toContainText("Reload once it answers");
  await inspect(page, "page-failed");
  await page.getByRole("link", { name: "Pools" }).click();
  await expect(page.getByText("There are no pools")).toBeVisible();

  await page.unrouteAll();
  await page.goBack();
  await button(page, "Reload").click();
  await expect(page.getByLabel("Spec as YAML")).toBeVisible();
  expect(pageErrors.splice(0).join()).toContain("EditorPage");
});

test("a supersede never ends another rollout than its preview has named", async ({ page, cluster }) => {
  await cluster.deployment("web", 2);
  await cluster.start("first", "web", "shop/web:v2");
  await cluster.expectField("rollout/first", ".status.reason", "AwaitingApproval");
  await cluster.open(page, `/workloads/${cluster.namespace}/Deployment/web`);
  await button(page, "Supersede").click();
  await page.getByLabel("Image of app").fill("shop/web:mine");
  await page.getByLabel("Name (optional)").fill("mine");
  await button(page, "Preview").click();
  await expect(region(page, "Preview")).toContainText("It ends the live rollout first.");

  // The colleague's hotfix comes between the click and the page's next request.
  let raced = false;
  await page.route("/graphql", async (route) => {
    if (!raced && route.request().postData()?.includes("StartRollout")) {
      raced = true;
      await cluster.start("theirs", "web", "shop/web:theirs", { supersede: true });
    }
    await route.continue();
  });
  await button(page, "Start rollout").click();
  await expect(page.getByText(/The preview no longer holds|Supersede the live rollout/).first()).toBeVisible();
  await cluster.expectField("rollout/theirs", ".status.reason", "AwaitingApproval");
  expect(await cluster.field("rollout/mine", ".metadata.name")).toBe("");
});

test("an undo takes back no more than its preview has shown", async ({ page, cluster }) => {
  await cluster.deployment("web", 1);
  await cluster.start("web-v2", "web", "shop/web:v2", { batches: [{ replicas: "100%" }] });
  await cluster.expectField("rollout/web-v2", ".status.phase", "Succeeded");
  await cluster.open(page, `/rollouts/${cluster.namespace}/web-v2`);
  await button(page, "Undo").click();
  await expect(page.getByRole("dialog")).toContainText("shop/web:v1");

  await cluster.kubectl("set", "env", "deployment/web", "PASSWORD=rotated");
  await cluster.kubectl("rollout", "status", "deployment/web");
  await confirm(page, "Undo");
  await expect(page.getByText("The preview no longer holds")).toBeVisible();
  expect(await cluster.kubectl("get", "rollouts", "--output=name")).toBe("rollout.tidegate.dev/web-v2");
});

test("an edit that takes a policy's gates away says so", async ({ page, cluster }) => {
  await cluster.api("PUT", "rolloutpolicies/gated", {
    selector: { matchLabels: { release: "gated" } },
    onTemplateChange: "Rollout",
    plan: { batches: [{ replicas: 1, pause: true }] },
  });
  await cluster.open(page, `/policies/${cluster.namespace}/gated/edit`);
  await field(page, "Workload labels").fill("release=gatd");
  await preview(page, "At once: Workloads that it no longer selects lose its gates");
  await field(page, "Wait for approval").first().uncheck();
  await preview(page, "At once: From now on, a change of a pod template reaches all pods with no gate");
  expect(await cluster.field("rolloutpolicy/gated", ".metadata.generation")).toBe("1");
});
