import { type APIRequestContext, expect, type Page } from "@playwright/test";
import { execSync } from "node:child_process";
import { draftOf, inputOf } from "../src/rollouts/plan";
import { env } from "./environment";
import { button, inspect, region, test } from "./fixtures";

// The tests share one namespace, and each leaves its rollouts for the next to see.
test.describe.configure({ mode: "serial" });

const namespace = env("NAMESPACE");
const batch = (page: Page, index: number) => page.getByRole("group", { name: `Batch ${index}` });

async function api(request: APIRequestContext, method: string, path: string, data?: unknown, token = "TOKEN") {
  const reply = await request.fetch(`/api/v1/namespaces/${namespace}/${path}`, {
    method,
    data,
    headers: { Authorization: `Bearer ${env(token)}` },
  });
  expect(reply.ok(), await reply.text()).toBe(true);
  return reply.json() as Promise<unknown>;
}

function intent(name: string, target: string, image: string, more = {}) {
  return {
    name,
    target: { kind: "Deployment", name: target },
    images: { app: image },
    batches: [{ replicas: 1, pause: true }],
    ...more,
  };
}

async function confirm(page: Page, verb: string) {
  await page.getByRole("dialog").getByRole("button", { name: verb }).click();
}

test("sign in by OIDC, then create, resize, approve, pause and finish a rollout", async ({ page, request }) => {
  await page.goto("/new");
  await inspect(page, "sign-in");
  await page.getByRole("button", { name: /Sign in with/ }).click();
  await expect(page.getByRole("banner")).toContainText("ada");
  await expect(page).toHaveURL("/new");

  await page.getByLabel("What to change").selectOption("Deployment/web");
  await page.getByLabel("Image of app").fill("shop/Web v2");
  await button(page, "Preview").click();
  await expect(page.getByRole("alert")).toContainText("images[app]");
  await page.getByLabel("Image of app").fill("shop/web:v2");
  await page.getByLabel("Name (optional)").fill("web-v2");
  await button(page, "Copy as curl").click();
  const curl = (await page.locator("pre").innerText()).replace("/rollouts'", "/rollouts?dryRun=true'");
  expect(execSync(curl).toString()).toContain('"images":{"app":"shop/web:v2"}');
  await button(page, "Preview").click();
  await expect(region(page, "Preview")).toContainText("6 pods");
  await inspect(page, "new");
  await button(page, "Start rollout").click();
  await expect(region(page, "Status")).toContainText("Needs approval");
  await expect(region(page, "Status")).toContainText("Batch 0 waits for approval. Approve to go on, or abort.");
  await expect(page.getByRole("button", { name: /: new, ready/ })).toHaveCount(1);
  await expect(page.getByRole("button", { name: /: old, ready/ })).toHaveCount(5);

  await button(page, "Edit batches").click();
  await expect(batch(page, 0).getByLabel("Size")).toBeDisabled();
  await button(page, "Add a batch").click();
  await batch(page, 1).getByLabel("Size").fill("150%");
  await expect(button(page, "Save batches")).toBeDisabled();
  await batch(page, 1).getByLabel("Size").fill("40 %");
  await batch(page, 1).getByLabel("Bake (s)").fill("600");
  await expect(batch(page, 1)).toContainText("3 of 6 pods");
  await api(request, "PUT", "rollouts/web-v2/batches", { batches: [{ replicas: 1, pause: true }, { replicas: 5 }] });
  await expect(region(page, "Batches")).toContainText("5 pods");
  await button(page, "Save batches").click();
  await expect(page.getByRole("alert")).toContainText("Someone else has changed");
  await expect(batch(page, 1).getByLabel("Size")).toHaveValue("40 %");
  await inspect(page, "edit");
  await button(page, "Save batches").click();
  await expect(region(page, "Batches")).toContainText("10 min bake");

  await button(page, "Approve").click();
  await expect(region(page, "Status")).toContainText("Baking");
  await expect(region(page, "Status")).toContainText(/Batch 1 bakes until \d+:\d\d:\d\d/);
  await expect(page.getByRole("button", { name: /: new, ready/ })).toHaveCount(3);
  await button(page, "Pause").dblclick({ delay: 150 });
  await expect(region(page, "Status")).toContainText("Paused at batch 1");
  await inspect(page, "rollout");
  await expect(button(page, "Pause")).toBeFocused();
  await button(page, "Resume").press("Enter");
  await expect(region(page, "Status")).toContainText("Baking");
  await button(page, "Promote").click();
  await confirm(page, "Promote");
  await expect(region(page, "Status")).toContainText("Succeeded");
  await expect(region(page, "History")).toContainText("pause by ada");
});

test("what needs attention comes first, and two clicks stop it", async ({ page, request }) => {
  await api(
    request,
    "POST",
    "rollouts",
    intent("cart-v2", "cart", "shop/cart:v2-pull-error", { progressDeadlineSeconds: 3 }),
  );
  await api(request, "POST", "rollouts", intent("web-v3", "web", "shop/web:v3"));
  await page.goto(`/#token=${env("TOKEN")}`);
  await expect(page).toHaveURL("/");
  const rows = region(page, "Needs attention").getByRole("listitem");
  await expect(rows).toContainText([/cart-v2.*Batch failed/, /web-v3.*Needs approval/]);
  await inspect(page, "overview");
  await page.getByRole("link", { name: "cart-v2" }).click();
  await expect(region(page, "Status")).toContainText("The image cannot be pulled.");
  await expect(page.getByRole("button", { name: /: new, failing/ })).toHaveCount(1);
  await inspect(page, "failed");
  await button(page, "Retry").click();
  await expect(region(page, "History")).toContainText(/retry( batch 0)? by grace/);
  await page.goBack();

  await page.getByLabel("Search").fill("CART");
  await expect(rows).toHaveText([/cart-v2.*Batch failed/]);
  await button(page, "Abort").click();
  await inspect(page, "confirm");
  await expect(button(page, "Cancel")).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog")).toBeHidden();
  await button(page, "Abort").click();
  await confirm(page, "Abort");
  await expect(region(page, "Finished")).toContainText("Rolled back");
});

test("a viewer can change nothing, and sees why", async ({ page }) => {
  await page.goto(`/rollouts/${namespace}/web-v3`);
  await page.getByLabel("Or paste a token").fill(env("VIEWER"));
  await page.keyboard.press("Enter");
  for (const [path, controls] of [
    [`/rollouts/${namespace}/web-v3`, ["Approve", "Promote", "Abort", "Edit batches"]],
    [`/rollouts/${namespace}/web-v2`, ["Undo"]],
    ["/", ["Approve", "Abort"]],
    ["/pools", ["Resize"]],
    ["/new?target=Deployment/cart", ["Start rollout", "Preview"]],
  ] as const) {
    await page.goto(path);
    await expect(page.getByText(`This needs the role operator in ${namespace}; you have viewer.`)).toBeVisible();
    for (const name of controls) await expect(button(page, name)).toBeDisabled();
  }
  // Without a change these controls are off for everyone, so only the next checks show that the role turns them off.
  await page.getByLabel("Image of app").fill("shop/cart:v9");
  await expect(button(page, "Copy as curl")).toBeEnabled();
  await expect(button(page, "Start rollout")).toBeDisabled();
  await expect(button(page, "Preview")).toBeDisabled();
  await page.goto("/pools");
  await expect(page.getByLabel("Standby pods")).toBeDisabled();

  await page.goto("/new?target=SidecarSet/agent");
  await expect(page.getByText(`This needs the role admin in ${namespace}; you have viewer.`)).toBeVisible();
  await page.goto("/rollouts/kube-system/secret");
  await expect(page.getByRole("alert")).toContainText("needs the role viewer");
  await page.goto(`/rollouts/${namespace}/nothing`);
  await expect(page.getByText("There is no rollout nothing")).toBeVisible();
  const storage = () => page.evaluate(() => JSON.stringify([sessionStorage, localStorage]));
  expect(await storage()).toContain("eyJ");
  await button(page, "Sign out").click();
  expect(await storage()).not.toContain("eyJ");
});

test("whoever signs in next sees nothing that was loaded before", async ({ page }) => {
  await page.goto(`/new#token=${env("TOKEN")}`);
  await expect(page.getByRole("banner")).toContainText("grace");
  await button(page, "Sign out").click();
  // While its answers are held back, the page can only show what it has kept.
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  await page.route("/graphql", (route) => released.then(() => route.continue()));
  await page.getByLabel("Or paste a token").fill(env("VIEWER"));
  await page.keyboard.press("Enter");
  await expect(page.getByRole("main")).toHaveText("Loading…");
  await expect(page.getByRole("banner")).not.toContainText("grace");
  release();
  await expect(page.getByRole("banner")).toContainText("victor");
});

test("a list outlasts a transient error, and is hidden by a refusal", async ({ page }) => {
  await page.goto(`/rollouts/${namespace}/web-v3#token=${env("TOKEN")}`);
  const pods = region(page, "Pods").getByRole("button");
  await expect(pods).toHaveCount(6);
  const failWith = (code: string) =>
    page.route("/graphql", (route) => route.fulfill({ json: { errors: [{ message: code, extensions: { code } }] } }));
  await failWith("UNAVAILABLE");
  await expect(region(page, "Pods").getByRole("alert")).toContainText("UNAVAILABLE");
  await expect(pods).toHaveCount(6);
  await failWith("FORBIDDEN");
  await expect(region(page, "Pods").getByRole("alert")).toContainText("FORBIDDEN");
  await expect(pods).toHaveCount(0);
  await page.unrouteAll();
  await expect(pods).toHaveCount(6);
  await expect(region(page, "Pods").getByRole("alert")).toHaveCount(0);
});

test("with OIDC, an expired socket connects again, and a refused one signs out", async ({ page }) => {
  let connections = 0;
  await page.routeWebSocket(/graphql/, (socket) => {
    connections++;
    const accepted = connections === 1;
    socket.onMessage((message) => {
      const { type } = JSON.parse(message.toString()) as { type: string };
      if (accepted && type === "connection_init") socket.send(JSON.stringify({ type: "connection_ack" }));
      else void socket.close({ code: 4403, reason: "UNAUTHENTICATED: the token has expired" });
    });
  });
  await page.goto(`/#token=${env("TOKEN")}`);
  await expect(page.getByText("Your token has expired. Sign in again.")).toBeVisible();
  expect(connections).toBe(2);
});

test("the page says when it is not live, and recovers from a restart", async ({ page, request, pageErrors }) => {
  await page.goto(`/rollouts/${namespace}/web-v3#token=${env("TOKEN")}`);
  await expect(region(page, "Status")).toContainText("Needs approval");
  await request.post(`${env("ISSUER")}/stop`);
  await expect(page.getByText("Not live since")).toBeVisible();
  await expect(button(page, "Approve")).toBeDisabled();
  await inspect(page, "outage");
  await request.post(`${env("ISSUER")}/start`);
  await api(request, "POST", "rollouts/web-v3/resume");
  await expect(region(page, "Status")).toContainText("Succeeded");
  await expect(page.getByText("Not live since")).toBeHidden();
  // The browser itself logs each connection that it could not make.
  const unexpected = pageErrors.filter((text) => !/net::ERR_|^WebSocket connection to/.test(text));
  pageErrors.splice(0, Infinity, ...unexpected);

  await button(page, "Undo").click();
  await expect(page.getByRole("dialog")).toContainText("from shop/web:v3 to shop/web:v2");
  await confirm(page, "Undo");
  await expect(region(page, "Status")).toContainText(/Succeeded.*shop\/web:v3 → shop\/web:v2/);
});

test("a list asks before it approves, its dialog outlasts a moved row, and edits keep checks", async ({
  page,
  request,
}) => {
  const checks = [{ name: "smoke", http: { url: `${env("ISSUER")}/smoke` }, intervalSeconds: 1 }];
  const batches = [
    { replicas: 1, pause: true },
    { replicas: 2, bakeSeconds: 600, checks },
  ];
  await api(request, "POST", "rollouts", intent("web-v4", "web", "shop/web:v4", { batches }));
  await page.goto(`/rollouts/${namespace}/web-v4#token=${env("TOKEN")}`);
  await expect(region(page, "Status")).toContainText("Needs approval");
  await button(page, "Edit batches").click();
  await batch(page, 1).getByLabel("Size").fill("3");
  await button(page, "Save batches").click();
  await expect(button(page, "Edit batches")).toBeVisible();

  await page.goto("/?search=web-v4");
  await button(page, "Approve").dblclick({ delay: 150 });
  await expect(page.getByRole("dialog")).toContainText("Approve web-v4?");
  await confirm(page, "Approve");
  await region(page, "In progress").getByRole("link").click();
  await expect(region(page, "Batches")).toContainText(/3 pods.*smoke ✓Passed/);
  await page.goBack();
  await region(page, "In progress").getByRole("button", { name: "Abort" }).click();
  await api(request, "POST", "rollouts/web-v4/pause");
  await expect(page.getByText("Paused at batch 1")).toBeVisible();
  await confirm(page, "Abort");
  await expect(region(page, "Finished")).toContainText("Rolled back");
});

test("a sidecar goes Updating and then Normal", async ({ page, request }) => {
  await page.goto(`/sidecars#token=${env("TOKEN")}`);
  await expect(page.getByText("2 of 2 up to date")).toBeVisible();
  await inspect(page, "sidecars");
  await page.getByRole("link", { name: "agent" }).click();
  const pods = region(page, "Pods").getByRole("listitem");
  const put = (image: string) =>
    api(request, "PUT", "sidecarsets/agent", {
      selector: { matchLabels: { app: "logged" } },
      updateStrategy: { maxUnavailable: 1 },
      containers: [{ name: "agent", image }],
    });
  await put("agent:v2-never-ready");
  await expect(pods.filter({ hasText: "Updating" })).toHaveCount(1);
  await inspect(page, "sidecar-set");
  await button(page, "Updating").click();
  await expect(pods).toHaveText([/agent:v2-never-ready/]);
  await put("agent:v3");
  await button(page, "Normal").click();
  await expect(pods).toContainText([/Normal agent:v3/, /Normal agent:v3/]);
});

test("a pool is resized", async ({ page }) => {
  await page.goto(`/pools#token=${env("TOKEN")}`);
  await expect(region(page, "cart")).toContainText("Serving3 of 3 readyStandby1 of 1 ready");
  await page.getByLabel("Standby pods").fill("2");
  await button(page, "Resize").click();
  await expect(region(page, "cart")).toContainText("Standby2 of 2 ready");
  await inspect(page, "pools");
});

test("markup stays text, under a strict policy", async ({ page, request }) => {
  await api(request, "POST", "rollouts", intent("odd-v2", "odd", "odd:v2"), "ODD");
  await api(request, "POST", "rollouts", intent("cart-v3", "cart", "shop/cart:v3"), "ODD");
  await api(request, "POST", "rollouts/cart-v3/abort", undefined, "ODD");
  const reply = await page.goto(`/rollouts/${namespace}/odd-v2#token=${env("ODD")}`);
  expect(reply!.headers()["content-security-policy"]).toMatch(/^default-src 'none';(?!.*(unsafe|\*))/);
  await expect(region(page, "Status")).toContainText(`${env("MARKUP")} → odd:v2`);
  await expect(region(page, "History")).toContainText(`by ${env("MARKUP")}`);
  await expect(page.getByRole("main").locator("img")).toHaveCount(0);
  await page.goto(`/rollouts/${namespace}/cart-v3`);
  await expect(region(page, "Status")).toContainText(`Aborted by ${env("MARKUP")}`);
  await expect(page.getByRole("main").locator("img")).toHaveCount(0);
});

test("template changes, restarts and their endings read as what they are", async ({ page, request }) => {
  const apply = (image: string) => request.post(`${env("ISSUER")}/apply?image=${image}`);
  const waiting = region(page, "Needs attention").getByRole("listitem");
  const finished = region(page, "Finished").getByRole("listitem");
  await page.goto(`/?search=git#token=${env("TOKEN")}`);
  await apply("shop/git:v2");
  await expect(waiting).toHaveText([/Needs approval shop\/git:v2/]);
  await apply("shop/git:v1");
  await expect(finished).toHaveText([/Rolled back shop\/git:v2/]);

  await api(request, "POST", "rollouts", { name: "fresh", target: { kind: "Deployment", name: "git" }, restart: true });
  await expect(waiting).toHaveText([/fresh.*Needs approval It restarts the pods/]);
  await apply("shop/git:v3");
  await expect(waiting).toHaveText([/Needs approval shop\/git:v3/]);
  await expect(finished.filter({ hasText: "fresh" })).toContainText("Superseded");
  await page.getByRole("link", { name: "fresh" }).click();
  await expect(page.getByRole("main")).toContainText(/superseded by git-\w+ · plan of policy gated/);
  await page.getByRole("link", { name: /^git-/ }).click();
  await expect(region(page, "Status")).toContainText("A change of the pod template started it.");

  await button(page, "Abort").click();
  await confirm(page, "Abort");
  const notice = "still has the rejected template (shop/git:v3) in its spec, and its pods run shop/git:v1";
  await expect(region(page, "Status")).toContainText(notice);
  await page.goto(`/new?namespace=${namespace}&target=Deployment/git`);
  await expect(region(page, "Target")).toContainText(notice);
  await expect(page.getByLabel("Image of app")).toHaveValue("shop/git:v1");
});

test("rules are explained: further approvals, a refusal, a freeze and an override", async ({ page, request }) => {
  const status = region(page, "Status");
  const putPolicy = (rules: object) =>
    api(request, "PUT", "rolloutpolicies/rules", { selector: { matchLabels: { app: "ruled" } }, rules });
  const freezes = [{ name: "sale", from: "2020-01-01T00:00:00Z", until: new Date(Date.now() + 3_600_000) }];
  const batches = [1, 2].map((replicas) => ({ replicas, pause: true }));
  await putPolicy({ approvers: { count: 2 } });
  await api(request, "POST", "rollouts", intent("ruled-v2", "ruled", "ruled:v2", { batches, reason: env("MARKUP") }));
  await page.goto(`/rollouts/${namespace}/ruled-v2#token=${env("TOKEN")}`);
  await expect(status).toContainText("Batch 0 waits for 2 approvals.");
  await expect(region(page, "History")).toContainText(`Reason: ${env("MARKUP")}`);

  await button(page, "Approve").click();
  await expect(status).toContainText("Batch 0 is approved by grace, and waits for 1 more approval.");
  await button(page, "Promote").click();
  await confirm(page, "Promote");
  await expect(page.getByRole("dialog")).toContainText(/did not go through.*approvers/);
  await page.keyboard.press("Escape");

  await putPolicy({ approvers: { count: 2 }, freezes });
  await expect
    .poll(async () => JSON.stringify(await api(request, "GET", "rollouts/ruled-v2")))
    .toContain(`"name":"sale"`);
  await api(request, "POST", "rollouts/ruled-v2/resume", { batch: 0 }, "ODD");
  await expect(status).toContainText(/Frozen.*when the freeze sale of policy/);
  await expect(button(page, "Approve")).toBeDisabled();
  await expect(button(page, "Pause")).toBeEnabled();

  await api(request, "POST", "rollouts/ruled-v2/resume", { override: true, reason: "outage" });
  await expect(region(page, "History")).toContainText(`Overrides freezes of ${namespace}/rules`);
  await expect(status).toContainText("Batch 1 waits for 2 approvals.");
});

test("a group's member names its group, and offers only an abort", async ({ page, request }) => {
  const members = [{ name: "a", target: { kind: "Deployment", name: "grouped" }, restart: true }];
  await api(request, "POST", "rolloutgroups", { name: "all", members, batches: [{ members: { a: 1 }, pause: true }] });
  await page.goto(`/?search=grouped#token=${env("TOKEN")}`);
  await page.getByRole("link", { name: /^all-a-/ }).click();
  await expect(page.getByRole("main")).toContainText("steered by group all");
  await expect(page.getByRole("main").getByRole("button", { name: /Approve|Pause|Promote|Edit|Abort/ })).toHaveText([
    "Abort",
  ]);
  await button(page, "Abort").click();
  await expect(page.getByRole("dialog")).toContainText("It aborts group all");
  await confirm(page, "Abort");
  await expect(region(page, "Status")).toContainText("Rolled back");
});

test("the editor gives back a batch's weight and match", () => {
  const match = [{ headers: [{ name: "x-canary", value: "1", type: null }] }];
  const draft = draftOf({
    index: 0,
    replicas: 1,
    nodeSelector: [],
    weight: 0,
    match,
    targetReplicas: 1,
    state: "Pending",
    gate: null,
    pause: false,
    bakeSeconds: 0,
    bakeEndsAt: null,
    checks: [],
  });
  expect(inputOf({ ...draft, size: "2" })).toEqual({ replicas: 2, weight: 0, match });
});
