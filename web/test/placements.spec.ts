import { expect, type Page } from "@playwright/test";
import { given, inspect, test } from "./given";

test.describe.configure({ mode: "serial" });

const namespace = given("NAMESPACE");
const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const cluster = (page: Page, name: string) => region(page, "Clusters").getByRole("rowgroup").filter({ has: page.getByRole("rowheader", { name }) });

test("each cluster shows where it stands, and follows a change", async ({ page, request }) => {
  await page.goto(`/placements#token=${given("TOKEN")}`);
  await expect(region(page, "Registered clusters").getByRole("listitem").filter({ hasText: "eu-1" })).toContainText("Reachable");
  await expect(region(page, "Registered clusters").getByRole("listitem").filter({ hasText: "dead-1" })).toContainText("refuses the connection");
  await inspect(page, "placements");

  await page.getByRole("link", { name: "web", exact: true }).click();
  await expect(cluster(page, "eu-1").getByText("Yes")).toHaveCount(4);
  await expect(cluster(page, "dead-1")).toContainText("Unreachable");
  await expect(cluster(page, "us-1")).toContainText("Override failed");
  await expect(cluster(page, "us-1")).toContainText(given("MARKUP"));
  await inspect(page, "placement");

  const call = async (method: string, path: string, data?: unknown) => {
    const reply = await request.fetch(`/api/v1/${path}`, { method, data, headers: { Authorization: `Bearer ${given("TOKEN")}` } });
    expect(reply.ok(), await reply.text()).toBe(true);
    return (await reply.json()) as object;
  };
  const path = `namespaces/${namespace}/placements/web`;
  await call("PUT", path, { ...(await call("GET", `${path}/spec`)), overrides: [] });
  await call("DELETE", "clusters/dead-1");
  await expect(cluster(page, "us-1").getByText("Yes")).toHaveCount(4);
  await expect(cluster(page, "dead-1")).toHaveCount(0);
  await expect(region(page, "Status")).toContainText("Every chosen cluster is available");
});

test("a rollout counts clusters", async ({ page }) => {
  await page.goto(`/placements/${namespace}/web#token=${given("TOKEN")}`);
  await page.getByRole("link", { name: "Roll out in batches" }).click();
  await page.getByLabel("Image of app").fill("shop/web:v2");
  await expect(page.getByRole("group", { name: "Batch 0" })).toContainText("1 of 2 clusters");
  await page.getByRole("button", { name: "Start rollout" }).click();
  await expect(region(page, "Status")).toContainText("Needs approval");
  await expect(cluster(page, "eu-1")).toContainText("newest");
  await expect(cluster(page, "us-1")).toContainText("earlier");
  await inspect(page, "placement-rollout");
  await page.getByRole("button", { name: "Approve" }).click();
  await expect(region(page, "Status")).toContainText("Succeeded");
  await expect(cluster(page, "us-1")).toContainText("newest");
});

test("a tenant sees its bindings, and no list of clusters", async ({ page }) => {
  await page.goto(`/placements#token=${given("VIEWER")}`);
  await expect(page.getByRole("link", { name: "web", exact: true })).toBeVisible();
  await expect(region(page, "Registered clusters")).toHaveCount(0);
  await page.getByRole("link", { name: "web", exact: true }).click();
  await expect(cluster(page, "eu-1")).toContainText("Bound");
});
