import { expect, type Locator, type Page } from "@playwright/test";
import type { Cluster } from "../cluster";
import { env } from "../environment";
import { button, inspect, region, test } from "../fixtures";
import { command, confirm, dialog, editorOf, expectPods, status } from "../release";

const cellsOf = (page: Page, member: string): Locator =>
  region(page, "Members")
    .getByRole("row", { name: new RegExp(`^${member}`) })
    .getByRole("cell");

async function startGroup(cluster: Cluster, workerTag: string, spec: object): Promise<void> {
  await Promise.all([cluster.deployment("api", 2), cluster.deployment("worker", 2)]);
  const members = Object.entries({ api: "v2", worker: workerTag }).map(([name, tag]) => ({
    name,
    target: { kind: "Deployment", name },
    images: { app: `shop/${name}:${tag}` },
  }));
  await cluster.api("POST", "rolloutgroups", { name: "shop-v2", members, ...spec });
}

test("a group is resized, steered and undone from its page", async ({ page, cluster }) => {
  const checks = [{ name: "smoke", http: { url: `${env("CHECK_URL")}/smoke` } }];
  await cluster.open(page, `/groups/${cluster.namespace}/shop-v2`);
  await expect(page.getByText("There is no group shop-v2")).toBeVisible();
  await inspect(page, "group-missing");
  await startGroup(cluster, "v2", { batches: [{ members: { api: 1 }, pause: true, checks }] });
  await expect(status(page)).toContainText("Batch 1 waits for approval.");
  await expect(cellsOf(page, "api")).toContainText([/1.*Needs approval/, /100%.*Pending/, "1 of 2"]);
  await expect(cellsOf(page, "worker")).toContainText(["stays", /100%.*Pending/, "0 of 2"]);
  await expect(region(page, "Checks").getByRole("img")).toHaveAccessibleName(/passed/);

  await button(page, "Edit batches").click();
  await button(page, "Add a batch").click();
  await expect(button(page, "Save batches")).toBeDisabled();
  await editorOf(page, 2).getByLabel("Size of worker").fill("50%");
  await editorOf(page, 2).getByLabel("Bake (s)").fill("600");
  await inspect(page, "group-edit");
  await button(page, "Save batches").click();
  await cluster.expectField("rolloutgroup/shop-v2", ".spec.batches[1].members", `{"worker":"50%"}`);
  await expect(cellsOf(page, "worker")).toHaveCount(4);

  await command(page, "Approve");
  await expect(status(page)).toContainText("Batch 2 bakes until");
  await expectPods(cluster, "worker", ["shop/worker:v1", "shop/worker:v2"]);
  await button(page, "Pause").click();
  await expect(cellsOf(page, "worker").nth(1)).toContainText("Paused");
  await button(page, "Resume").click();
  await expect(status(page)).toContainText("Baking");
  await command(page, "Promote");
  await expect(status(page)).toContainText("Succeeded");
  await expect(region(page, "History")).toContainText("approve batch 1 by grace");
  await expectPods(cluster, "api", ["shop/api:v2", "shop/api:v2"]);

  await button(page, "Undo").click();
  await expect(dialog(page).getByRole("list", { name: "Changes" })).toHaveCount(2);
  await confirm(page, "Undo");
  await expect(page.getByRole("main")).toContainText("undoes shop-v2");
  await expect(status(page)).toContainText("Succeeded");
  await expectPods(cluster, "api", ["shop/api:v1", "shop/api:v1"]);
  await expectPods(cluster, "worker", ["shop/worker:v1", "shop/worker:v1"]);
  await page.getByRole("link", { name: "shop-v2", exact: true }).click();
  await expect(status(page)).toContainText("This group has been undone by");
});

test("a group names the member at fault, whose page leads back and offers only an abort", async ({ page, cluster }) => {
  const batches = [{ members: { worker: 1 } }];
  await startGroup(cluster, "v2-pull-error", { batches, progressDeadlineSeconds: 3 });
  await cluster.open(page, `/groups/${cluster.namespace}/shop-v2`, "olga", "operator");
  await expect(status(page)).toContainText(/Batch failed.*The member at fault is worker\./);
  await expect(cellsOf(page, "worker").first()).toContainText("Failed");
  await inspect(page, "group-failed");
  await button(page, "Retry").click();
  await cluster.expectField("rolloutgroup/shop-v2", ".spec.commands[*].action", "retry");

  await region(page, "Members").getByRole("link", { name: "worker", exact: true }).click();
  await expect(page.getByRole("button", { name: /Approve|Retry|Pause|Promote|Edit|Abort/ })).toHaveText(["Abort"]);
  await button(page, "Abort").click();
  await expect(dialog(page)).toContainText("It aborts group shop-v2");
  await page.keyboard.press("Escape");
  await page.getByRole("link", { name: "shop-v2", exact: true }).click();
  await expect(region(page, "Members")).toBeVisible();
  await command(page, "Abort", "bad tag");
  await cluster.expectField("rolloutgroup/shop-v2", ".status.phase", "RolledBack");
  await expect(region(page, "History")).toContainText("Reason: bad tag");
  await expectPods(cluster, "worker", ["shop/worker:v1", "shop/worker:v1"]);
});
