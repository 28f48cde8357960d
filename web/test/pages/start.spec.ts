import { expect, type Page } from "@playwright/test";
import { exec } from "node:child_process";
import { promisify } from "node:util";
import { type Cluster, deploymentOf, markup } from "../cluster";
import { env } from "../environment";
import { button, inspect, region, test } from "../fixtures";

const batch = (page: Page, number: number) => page.getByRole("group", { name: `Batch ${number}` });
const field = (page: Page, label: string) => page.getByRole("textbox", { name: label, exact: true });
const choice = (page: Page, label: string) => page.getByRole("combobox", { name: label, exact: true });

/** Leaves the page's queries unanswered, so that it goes on with what it has read. */
async function holdBackReads(page: Page): Promise<void> {
  await page.route("/graphql", (route) => {
    if (route.request().postData()?.includes("mutation")) return route.continue();
  });
}

async function rolloutNames(cluster: Cluster): Promise<string[]> {
  return (await cluster.kubectl("get", "rollouts", "--output=name")).split("\n").filter(Boolean);
}

/** Runs the form's curl command as a dry run, and returns the reply. */
async function tryCurl(page: Page, cluster: Cluster): Promise<unknown> {
  await button(page, "Copy as curl").click();
  const command = (await page.locator("pre").innerText()).replace(/(rollouts|rolloutgroups)'/, "$1?dryRun=true'");
  const TIDEGATE_TOKEN = await cluster.token("ci", "admin");
  const { stdout } = await promisify(exec)(command, { env: { ...process.env, TIDEGATE_TOKEN } });
  return JSON.parse(stdout);
}

test("a release is mended at its fields, outlasts a reload, and starts once, as previewed", async ({
  page,
  cluster,
}) => {
  await cluster.deployment("web", 3);
  await cluster.open(page, "/new");
  await choice(page, "What to change").selectOption("Deployment/web");
  await expect(button(page, "Preview")).toHaveAccessibleDescription("Change an image first.");
  await field(page, "Image of app").fill("shop/Web v2");
  await field(page, "Deadline (s)").fill("soon");
  await expect(field(page, "Deadline (s)")).toHaveAccessibleDescription("Give a whole number");
  await expect(button(page, "Preview")).toBeDisabled();
  await field(page, "Deadline (s)").fill("900");
  await field(page, "Max surge").fill("many");
  await page.keyboard.press("Enter");
  await expect(field(page, "Max surge")).toHaveAttribute("aria-invalid", "true");
  await field(page, "Max surge").fill("2");
  await button(page, "Add a label").click();
  await field(page, "Key").fill("a ticket");
  await field(page, "Value").fill("OPS-12");
  await page.keyboard.press("Enter");
  await expect(field(page, "Image of app")).toBeFocused();
  await expect(field(page, "Image of app")).toHaveAttribute("aria-invalid", "true");
  await inspect(page, "new-refused");
  await field(page, "Image of app").fill("shop/web:v2");
  await expect(field(page, "Image of app")).toHaveAttribute("aria-invalid", "false");
  await expect(region(page, "For the history")).toContainText("a key must be like that of a Kubernetes label");
  await field(page, "Key").fill("ticket");
  await field(page, "Max unavailable").fill("0");
  await choice(page, "If a batch fails").selectOption("Roll back");
  await field(page, "Reason (optional)").fill(markup);
  await batch(page, 1).getByLabel("Size").fill("2");

  await page.reload();
  await expect(field(page, "Image of app")).toHaveValue("shop/web:v2");
  expect(await tryCurl(page, cluster)).toMatchObject({ images: { app: "shop/web:v2" }, labels: { ticket: "OPS-12" } });
  await button(page, "Preview").click();
  const changes = page.getByRole("list", { name: "Changes" });
  await expect(changes).toHaveText(/containers\[app\]\.image−shop\/web:v1\+shop\/web:v2$/);
  await field(page, "Image of app").fill(`registry.example.com/${"long".repeat(20)}/web:v3`);
  await expect(button(page, "Start rollout")).toBeHidden();
  await button(page, "Preview").click();
  await expect(region(page, "Preview")).toContainText(/2 pods.*3 pods.*Roll back.*15 min/);
  await inspect(page, "new-preview");
  expect(await rolloutNames(cluster)).toEqual([]);

  await button(page, "Start rollout").dblclick();
  await expect(region(page, "Status")).toContainText("Needs approval");
  const names = await rolloutNames(cluster);
  expect(names).toHaveLength(1);
  expect(JSON.parse(await cluster.field(names[0]!, ".spec"))).toMatchObject({
    images: { app: expect.stringMatching(/long\/web:v3$/) },
    batches: [{ replicas: 2, pause: true }, { replicas: "100%" }],
    maxSurge: 2,
    maxUnavailable: 0,
    progressDeadlineSeconds: 900,
    onFailure: "Rollback",
    reason: markup,
    labels: { ticket: "OPS-12" },
  });
  await page.goBack();
  await expect(field(page, "Reason (optional)")).toHaveValue("");
});

test("a change of the target voids the preview, and a lost reply starts no second rollout", async ({
  page,
  cluster,
}) => {
  const image = field(page, "Image of app");
  async function apply(replicas: number, applied: string): Promise<void> {
    await cluster.apply(deploymentOf("web", replicas, applied));
    await expect.poll(() => cluster.podImages("web")).toEqual(Array(replicas).fill(applied));
    await cluster.kubectl("rollout", "status", "deployment/web");
  }
  async function previewAfresh(present: string): Promise<void> {
    await page.unrouteAll();
    await page.reload();
    await expect(image).toHaveAccessibleDescription(`Instead of ${present}`);
    await holdBackReads(page);
    await button(page, "Preview").click();
    await expect(region(page, "Preview")).toContainText(present);
  }
  await apply(1, "shop/web:v1");
  await cluster.open(page, `/new?namespace=${cluster.namespace}&target=Deployment/web`);
  await image.fill("shop/web:v9");
  await button(page, "Preview").click();
  await expect(button(page, "Start rollout")).toBeVisible();
  await apply(2, "shop/web:v2");
  await expect(page.getByRole("alert")).toContainText("The preview no longer holds");
  await expect(button(page, "Start rollout")).toBeHidden();
  await expect(image).toHaveAccessibleDescription("Instead of shop/web:v2");
  await expect(batch(page, 2)).toContainText("2 of 2 pods");

  // Even a change that the page has not seen keeps the start from going through.
  await previewAfresh("shop/web:v2");
  await apply(2, "shop/web:v3");
  await button(page, "Start rollout").click();
  await expect(page.getByRole("alert")).toContainText("The preview no longer holds");
  expect(await rolloutNames(cluster)).toEqual([]);

  await previewAfresh("shop/web:v3");
  await page.route("/graphql", async (route) => {
    if (!route.request().postData()?.includes(`"dryRun":false`)) return route.fallback();
    await route.fetch();
    await route.fulfill({ body: "" });
  });
  await button(page, "Start rollout").click();
  await expect(page.getByRole("alert")).toContainText("The server does not answer");
  const names = await rolloutNames(cluster);
  expect(names).toHaveLength(1);
  await button(page, "Start rollout").click();
  await expect(page).toHaveURL(`/rollouts/${cluster.namespace}/${names[0]!.split("/")[1]}`);
  expect(await rolloutNames(cluster)).toEqual(names);
});

test("the form takes the policy's plan, names a rule, and lets only an admin override it", async ({
  page,
  cluster,
}) => {
  const checks = [{ name: "smoke", http: { url: `${env("CHECK_URL")}/smoke` } }];
  const plan = {
    batches: [
      { replicas: 1, pause: true },
      { replicas: 2, bakeSeconds: 60, checks },
    ],
    onFailure: "Rollback",
  };
  await cluster.api("PUT", "rolloutpolicies/careful", { selector: {}, plan, rules: { requirePlan: true } });
  await Promise.all([cluster.deployment("web", 3), cluster.deployment("cart", 3)]);

  await cluster.open(page, "/new?target=Deployment/web", "olga", "operator");
  await field(page, "Image of app").fill("shop/web:v2");
  await expect(region(page, "Plan")).toContainText(/plan of policy careful.*then approval.*smoke.*Roll back/);
  await button(page, "My own batches").click();
  await batch(page, 1).getByLabel("Approval").uncheck();
  await button(page, "Preview").click();
  await expect(page.getByRole("alert")).toContainText(
    new RegExp(`The rule requirePlan of policy ${cluster.namespace}/careful refuses.*Only an admin`),
  );
  await button(page, "The policy's plan").click();
  await button(page, "Preview").click();
  await expect(region(page, "Preview")).toContainText(/shop\/web:v2.*That of policy careful/);
  await inspect(page, "new-policy");
  await field(page, "Name (optional)").fill("web-v2");
  await button(page, "Preview").click();
  await button(page, "Start rollout").click();
  await expect(page).toHaveURL(/web-v2$/);
  await cluster.expectField(
    "rollout/web-v2",
    ".metadata.annotations.tidegate\\.dev/policy",
    `${cluster.namespace}/careful`,
  );

  // What one person has typed is not there for the next.
  await page.goto("/new?target=Deployment/cart");
  await field(page, "Image of app").fill("shop/cart:private");
  await button(page, "Sign out").click();
  expect(await page.evaluate(() => JSON.stringify([sessionStorage, localStorage]))).not.toContain("private");
  await page.getByLabel(/paste a token|^Token/i).fill(await cluster.token("grace", "admin"));
  await page.keyboard.press("Enter");
  await expect(field(page, "Image of app")).toHaveValue("shop/cart:v1");

  await field(page, "Image of app").fill("shop/cart:v2");
  await field(page, "Name (optional)").fill("cart-v2");
  await button(page, "My own batches").click();
  await batch(page, 1).getByLabel("Approval").uncheck();
  await button(page, "Preview").click();
  const dialog = page.getByRole("dialog", { name: /Override the rule requirePlan/ });
  await dialog.getByRole("textbox").fill("INC-42");
  await dialog.getByRole("button", { name: "Override" }).click();
  await expect(region(page, "Preview")).toContainText("It overrides the rules in its way, with the reason: INC-42");
  await button(page, "Start rollout").click();
  await expect(page).toHaveURL(/cart-v2$/);
  expect(JSON.parse(await cluster.field("rollout/cart-v2", ".spec"))).toMatchObject({
    override: true,
    reason: "INC-42",
    onFailure: "Rollback",
    batches: [{ replicas: 1 }, { replicas: 2, checks }, { replicas: "100%" }],
  });
});

test("traffic is started with weights, but not by a viewer or in an outage", async ({ page, cluster }) => {
  await cluster.deployment("web", 2);
  await cluster.apply(
    `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}`,
    `{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: shop},
      spec: {parentRefs: [{name: public}], rules: [{backendRefs: [{name: web, port: 80}]}]}}`,
  );
  await cluster.open(page, "/new?target=Deployment/web", "victor", "viewer");
  await field(page, "Image of app").fill("shop/web:v2");
  await expect(button(page, "Copy as curl")).toBeEnabled();
  await expect(button(page, "Preview")).toBeDisabled();
  await expect(button(page, "Preview")).toHaveAccessibleDescription(/needs the role operator.*you have viewer/);

  let down = false;
  const sockets: { close: () => Promise<void> }[] = [];
  await page.routeWebSocket(/graphql/, (socket) => {
    if (down) return socket.close();
    sockets.push(socket);
    socket.connectToServer();
  });
  await cluster.open(page, "/new?target=Deployment/web");
  await field(page, "Image of app").fill("shop/web:v2");
  await field(page, "Name (optional)").fill("web-v2");
  await choice(page, "Shift requests").selectOption("Through an HTTPRoute");
  await field(page, "Route").fill("shpo");
  await field(page, "Service").fill("web");
  await batch(page, 1).getByLabel("Weight (%)").fill("10");
  await batch(page, 2).getByLabel("Weight (%)").fill("5");
  await button(page, "Preview").click();
  await expect(batch(page, 2).getByLabel("Weight (%)")).toHaveAccessibleDescription(/lower than an earlier/i);
  await batch(page, 2).getByLabel("Weight (%)").fill("");
  await button(page, "Preview").click();
  await expect(choice(page, "Shift requests")).toHaveAccessibleDescription(/shpo/);
  await field(page, "Route").fill("shop");
  await button(page, "Preview").click();
  await expect(region(page, "Preview")).toContainText("10% of requests");

  down = true;
  await Promise.all(sockets.map((socket) => socket.close()));
  await expect(page.getByText("Not live since")).toBeVisible();
  await expect(button(page, "Start rollout")).toBeDisabled();
  await button(page, "Start rollout").press("Enter");
  await inspect(page, "new-outage");
  expect(await rolloutNames(cluster)).toEqual([]);
  down = false;
  await button(page, "Start rollout").click();
  await expect(page).toHaveURL(/web-v2$/);
  expect(JSON.parse(await cluster.field("rollout/web-v2", ".spec"))).toMatchObject({
    traffic: { httpRoute: "shop", service: "web" },
    batches: [{ replicas: 1, weight: 10 }, { replicas: "100%" }],
  });
});

test("a placement's containers of one name have a field each, and a sidecar set needs an admin", async ({
  page,
  cluster,
}) => {
  const manifests = [deploymentOf("front", 1), deploymentOf("worker", 1)];
  await cluster.api("PUT", "placements/pair", { manifests, clusterSelector: { matchLabels: { region: "none" } } });
  const containers = [{ name: "agent", image: "agent:v1" }];
  await cluster.api("PUT", "sidecarsets/agent", { selector: { matchLabels: { app: "web" } }, containers });
  await cluster.expectField("sidecarset/agent", ".status.observedGeneration", "1");
  await cluster.expectField("placement/pair", ".status.observedGeneration", "1");

  await cluster.open(page, "/new?target=SidecarSet/agent", "olga", "operator");
  await field(page, "Image of agent").fill("agent:v2");
  await expect(button(page, "Preview")).toHaveAccessibleDescription(/needs the role admin.*you have operator/);

  await cluster.open(page, "/new?target=Placement/pair");
  await expect(field(page, "Image of front/app")).toHaveValue("shop/front:v1");
  await field(page, "Image of worker/app").fill("shop/Worker v2");
  await button(page, "Preview").click();
  await expect(field(page, "Image of worker/app")).toHaveAttribute("aria-invalid", "true");
  await field(page, "Image of worker/app").fill("shop/worker:v2");
  await field(page, "Name (optional)").fill("worker-v2");
  await button(page, "Preview").click();
  await expect(page.getByRole("list", { name: "Changes" })).toHaveText(
    /^Changed images\[worker\/app\][^/]*shop\/worker:v1/,
  );
  await button(page, "Start rollout").click();
  await cluster.expectField("rollout/worker-v2", ".spec.images", `{"worker/app":"shop/worker:v2"}`);
});

test("a group of several workloads is previewed and started", async ({ page, cluster }) => {
  await Promise.all(["api", "worker", "other"].map((name) => cluster.deployment(name, 2)));
  await cluster.open(page, "/groups/new");
  for (const name of ["other", "api", "worker"]) {
    await choice(page, "Target to add").selectOption(`Deployment/${name}`);
    await button(page, "Add the member").click();
  }
  const member = (name: string) => page.getByRole("group", { name: `Member ${name}` });
  await batch(page, 1).getByLabel("Size of worker").fill("");
  await member("other").getByRole("button", { name: "Remove" }).click();
  await member("worker").getByLabel("Only restart it").check();
  await member("api").getByLabel("Image of app").fill("shop/API v2");
  await button(page, "Preview").click();
  await expect(member("api").getByLabel("Image of app")).toHaveAttribute("aria-invalid", "true");
  await member("api").getByLabel("Image of app").fill("shop/api:v2");
  await field(page, "Name (optional)").fill("both");
  expect(await tryCurl(page, cluster)).toMatchObject({ members: [{ name: "api" }, { name: "worker", restart: true }] });
  await button(page, "Preview").click();
  await expect(region(page, "Preview")).toContainText(/shop\/api:v2.*restartedAt.*1 of api.*100% of worker/);
  await inspect(page, "new-group");
  await button(page, "Start group").click();
  await expect(page).toHaveURL(`/groups/${cluster.namespace}/both`);
  await cluster.expectField("rolloutgroup/both", ".status.reason", "AwaitingApproval");
  await expect.poll(() => cluster.podImages("api")).toEqual(["shop/api:v1", "shop/api:v2"]);
});
