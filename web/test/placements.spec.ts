import { expect, type Page } from "@playwright/test";
import { env } from "./environment";
import { inspect, region, test } from "./fixtures";

test.describe.configure({ mode: "serial" });

const namespace = env("NAMESPACE");
const cluster = (page: Page, name: string) =>
  region(page, "Clusters")
    .getByRole("rowgroup")
    .filter({ has: page.getByRole("rowheader", { name }) });

test("each cluster shows where it stands, and follows a change", async ({ page, request }) => {
  await page.goto(`/placements#token=${env("TOKEN")}`);
  await expect(region(page, "Registered clusters").getByRole("listitem").filter({ hasText: "eu-1" })).toContainText(
    "Reachable",
  );
  await expect(region(page, "Registered clusters").getByRole("listitem").filter({ hasText: "dead-1" })).toContainText(
    "refuses the connection",
  );
  await inspect(page, "placements");

  await page.getByRole("link", { name: "web", exact: true }).click();
  await expect(cluster(page, "eu-1").getByText("Yes")).toHaveCount(4);
  await expect(cluster(page, "dead-1")).toContainText("Unreachable");
  await expect(cluster(page, "us-1")).toContainText("Override failed");
  await expect(cluster(page, "us-1")).toContainText(env("MARKUP"));
  await inspect(page, "placement");

  const call = async (method: string, path: string, data?: unknown) => {
    const reply = await request.fetch(`/api/v1/${path}`, {
      method,
      data,
      headers: { Authorization: `Bearer ${env("TOKEN")}` },
    });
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
  await page.goto(`/placements/${namespace}/web#token=${env("TOKEN")}`);
  await page.getByRole("link", { name: "Roll out in batches" }).click();
  await page.getByLabel("Image of app").fill("shop/web:v2");
  await expect(page.getByRole("group", { name: "Batch 1" })).toContainText("1 of 2 clusters");
  await page.getByRole("button", { name: "Preview" }).click();
  await page.getByRole("button", { name: "Start rollout" }).click();
  await expect(region(page, "Status")).toContainText("Needs approval");
  await expect(cluster(page, "eu-1")).toContainText(/newest.*shop\/web:v2/);
  await expect(cluster(page, "us-1")).toContainText(/earlier.*shop\/web:v1/);
  await inspect(page, "placement-rollout");
  await page.getByRole("button", { name: "Approve" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Approve" }).click();
  await expect(region(page, "Status")).toContainText("Succeeded");
  await expect(cluster(page, "us-1")).toContainText("newest");
});

test("a tenant sees its bindings, and no list of clusters", async ({ page }) => {
  await page.goto(`/placements#token=${env("VIEWER")}`);
  await expect(page.getByRole("link", { name: "web", exact: true })).toBeVisible();
  await expect(region(page, "Registered clusters")).toHaveCount(0);
  await page.getByRole("link", { name: "web", exact: true }).click();
  await expect(cluster(page, "eu-1")).toContainText("Bound");
});

test("containers of one name have a field each, and a kept object is listed", async ({ page, request }) => {
  const deployment = (name: string) => ({
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name },
    spec: {
      selector: { matchLabels: { app: name } },
      template: {
        metadata: { labels: { app: name } },
        spec: { containers: [{ name: "app", image: `shop/${name}:v1` }] },
      },
    },
  });
  const place = async (...more: object[]) => {
    const reply = await request.put(`/api/v1/namespaces/${namespace}/placements/pair`, {
      headers: { Authorization: `Bearer ${env("TOKEN")}` },
      data: {
        manifests: [deployment("front"), deployment("worker"), ...more],
        clusterSelector: { matchLabels: { region: "eu" } },
      },
    });
    expect(reply.ok(), await reply.text()).toBe(true);
  };
  await place({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: "notes", annotations: { "tidegate.dev/on-removal": "Keep" } },
  });
  await page.goto(`/placements/${namespace}/pair#token=${env("TOKEN")}`);
  await expect(cluster(page, "eu-1").getByText("Yes")).toHaveCount(4);
  await place();
  await expect(cluster(page, "eu-1")).toContainText("Kept, though no longer placed: ConfigMap notes");
  await expect(region(page, "Status")).toContainText("Every chosen cluster is available");

  await page.getByRole("link", { name: "Roll out in batches" }).click();
  await expect(page.getByLabel("Image of front/app")).toHaveValue("shop/front:v1");
  await page.getByLabel("Image of worker/app").fill("shop/worker:v2");
  await page.getByRole("button", { name: "Preview" }).click();
  await expect(region(page, "Preview")).toContainText(/worker\/app.*shop\/worker:v1.*shop\/worker:v2/);
  await expect(region(page, "Preview")).not.toContainText("front");
});
