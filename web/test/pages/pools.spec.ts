import { expect, type WebSocketRoute } from "@playwright/test";
import { type Cluster, deploymentOf } from "../cluster";
import { button, inspect, region, test } from "../fixtures";
import { confirmDeletion, expectErrorAt, field, preview } from "./editing";

function poolOf(name: string, replicas: number): object {
  const spec = { target: { kind: "Deployment", name }, replicas };
  return { apiVersion: "tidegate.dev/v1alpha1", kind: "StandbyPool", metadata: { name }, spec };
}

async function countStandbyPods(cluster: Cluster): Promise<number> {
  const names = await cluster.kubectl("get", "pods", "--selector=tidegate.dev/standby-pool", "--output=name");
  return names.split("\n").filter(Boolean).length;
}

test("a pool is created, resized, edited and deleted", async ({ page, cluster }) => {
  const card = region(page, `${cluster.namespace}/cart`);
  await cluster.apply(deploymentOf("cart", 1));
  await cluster.open(page, "/pools", "grace", "operator");
  await expect(page.getByText("There are no pools.")).toBeVisible();
  await inspect(page, "pools-empty");
  await page.getByRole("link", { name: "New pool" }).click();
  await field(page, "Name").fill("cart");
  await field(page, "Workload's name").fill("cart");
  await field(page, "Standby pods").fill("1001");
  await page.keyboard.press("Enter");
  await expectErrorAt(field(page, "Standby pods"), /from 0 to 1000/);
  await field(page, "Standby pods").fill("1");
  await page.keyboard.press("Enter");
  await expect(region(page, "Preview")).toContainText("At once: It starts 1 standby pod");
  await page.keyboard.press("Enter");
  await inspect(page, "pool-editor");
  expect(await cluster.field("tsp/cart", ".metadata.name")).toBe("");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await expect(card).toContainText(/Full.*Serving1 of 1 readyStandby1 of 1 ready/);

  await field(page, "Standby pods").fill("2");
  await button(page, "Resize").click();
  await expect(card).toContainText("Standby2 of 2 ready");
  expect(await countStandbyPods(cluster)).toBe(2);

  await button(page, "Edit").click();
  await expect(page.getByRole("heading", { name: "Edit cart" })).toBeVisible();
  await field(page, "Standby pods").fill("0");
  await preview(page, "At once: It deletes 2 standby pods");
  await button(page, "Save").click();
  await expect(card).toContainText(/Off.*No pod stands by/);
  await expect.poll(() => countStandbyPods(cluster)).toBe(0);

  await confirmDeletion(page, "Serving pods stay");
  await cluster.expectField("tsp/cart", ".metadata.name", "");
  expect(await cluster.podImages("cart")).toEqual(["shop/cart:v1"]);
});

test("pools say when they fail or have extra pods, and take no write in an outage", async ({ page, cluster }) => {
  const long = `broken-${"x".repeat(40)}`;
  const card = (name: string) => region(page, `${cluster.namespace}/${name}`);
  await cluster.apply(deploymentOf(long, 0, "shop/broken:pull-error"), poolOf(long, 2), poolOf("cart", 0));
  await cluster.deployment("cart", 2);
  // Kubernetes keeps both old pods while no new one counts as available, so the surge stays.
  const template = { spec: { containers: [{ name: "app", image: "shop/cart:v2" }] } };
  await cluster.kubectl(
    "patch",
    "deployment/cart",
    `--patch=${JSON.stringify({ spec: { minReadySeconds: 500, template } })}`,
  );

  let down = false;
  const sockets: WebSocketRoute[] = [];
  await page.routeWebSocket(/graphql/, (socket) => {
    if (down) return socket.close();
    socket.connectToServer();
    sockets.push(socket);
  });
  await cluster.open(page, "/pools", "grace", "operator");
  await expect(card(long)).toContainText("2 failing: ImagePullBackOff");
  expect(await cluster.field(`tsp/${long}`, ".status.cause")).toBe("ImagePullBackOff");
  await expect(card("cart")).toContainText("Serving2 of 2 ready, 1 extra");
  await inspect(page, "pools");

  await field(card("cart"), "Standby pods").fill("3");
  down = true;
  await Promise.all(sockets.map((socket) => socket.close()));
  await expect(card("cart")).toContainText("The page is not live");
  for (const name of ["Resize", "Edit", "Delete"])
    await expect(card("cart").getByRole("button", { name })).toBeDisabled();
  down = false;
  await expect(card("cart").getByRole("button", { name: "Resize" })).toBeEnabled();
  expect(await cluster.field("tsp/cart", ".spec.replicas")).toBe("0");

  await cluster.open(page, "/pools", "victor", "viewer");
  await expect(card("cart")).toContainText(`This needs the role operator in ${cluster.namespace}; you have viewer.`);
  await expect(field(card("cart"), "Standby pods")).toBeDisabled();
});
