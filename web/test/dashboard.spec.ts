import { type APIRequestContext, expect, type Page } from "@playwright/test";
import { env } from "./environment";
import { button, inspect, region, test } from "./fixtures";
import { confirm } from "./release";

// The tests share one namespace, and each leaves its rollouts for the next to see.
test.describe.configure({ mode: "serial" });

const namespace = env("NAMESPACE");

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

function storage(page: Page): Promise<string> {
  return page.evaluate(() => JSON.stringify([sessionStorage, localStorage]));
}

/** The browser itself logs each request that fails. This takes those out that a test has brought about. */
function forgive(pageErrors: string[], expected: RegExp): void {
  pageErrors.splice(0, Infinity, ...pageErrors.filter((text) => !expected.test(text)));
}

test("sign in by OIDC, and go to each section by keyboard", async ({ page }) => {
  await page.goto("/new");
  await inspect(page, "sign-in");
  await page.getByRole("button", { name: /Sign in with/ }).click();
  await expect(page.getByRole("banner")).toContainText("ada");
  await expect(page).toHaveURL("/new");

  for (const link of await page.getByRole("navigation", { name: "Sections" }).getByRole("link").all()) {
    await link.press("Enter");
    await expect(link).toHaveAttribute("aria-current", "page");
    await expect(page.getByRole("heading", { level: 1 })).toBeFocused();
  }
  await page.getByRole("link", { name: "Rollouts", exact: true }).click();
  await expect(page.getByText("There are no rollouts yet.")).toBeVisible();
  await inspect(page, "rollouts-empty");
  await page.getByRole("link", { name: "REST reference" }).click();
  await expect(page).toHaveTitle("Tidegate REST reference");
});

test("an unknown address is a page for a browser, and JSON for a program", async ({ page, request, pageErrors }) => {
  const reply = await page.goto(`/rollouts/only-a-namespace#token=${env("TOKEN")}`);
  expect(reply!.status()).toBe(404);
  await expect(page.getByRole("heading", { name: "No such page" })).toBeVisible();
  await inspect(page, "no-such-page");
  const headers = { Accept: (await reply!.request().headerValue("Accept"))! };
  expect(await (await request.get("/nothing", { headers })).text()).toContain("<title>Tidegate</title>");
  expect(await (await request.get("/api/v1/nothing", { headers })).json()).toMatchObject({ status: 404 });
  expect(await (await request.get("/nothing")).json()).toMatchObject({ status: 404 });
  forgive(pageErrors, /status of 404/);
});

test("a viewer can change nothing from a list, and signing out forgets the token", async ({ page, request }) => {
  await api(request, "POST", "rollouts", intent("web-v3", "web", "shop/web:v3"));
  await page.goto("/rollouts");
  await page.getByLabel("Or paste a token").fill(env("VIEWER"));
  await page.keyboard.press("Enter");
  await expect(page.getByText(`This needs the role operator in ${namespace}; you have viewer.`).first()).toBeVisible();
  for (const name of ["Approve", "Abort"]) await expect(button(page, name)).toBeDisabled();

  await page.goto("/rollouts/kube-system/secret");
  await expect(page.getByRole("alert")).toContainText("needs the role viewer");
  await page.goto(`/rollouts/${namespace}/nothing`);
  await expect(page.getByText("There is no rollout nothing")).toBeVisible();
  expect(await storage(page)).toContain("eyJ");
  await button(page, "Sign out").click();
  expect(await storage(page)).not.toContain("eyJ");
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
  await expect(pods).toHaveCount(2);
  const failWith = (code: string) =>
    page.route("/graphql", (route) => route.fulfill({ json: { errors: [{ message: code, extensions: { code } }] } }));
  await failWith("UNAVAILABLE");
  await expect(region(page, "Pods").getByRole("alert")).toContainText("UNAVAILABLE");
  await expect(pods).toHaveCount(2);
  await failWith("FORBIDDEN");
  await expect(region(page, "Pods").getByRole("alert")).toContainText("FORBIDDEN");
  await expect(pods).toHaveCount(0);
  await page.unrouteAll();
  await expect(pods).toHaveCount(2);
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
  // This page follows nothing itself.
  await page.goto(`/history#token=${env("TOKEN")}`);
  await expect(page.getByText("Your token has expired. Sign in again.")).toBeVisible();
  expect(connections).toBe(2);
});

test("a list and a form say when they are not live, and recover", async ({ page, context, request, pageErrors }) => {
  const form = await context.newPage();
  await form.goto(`/new#token=${env("TOKEN")}`);
  await expect(form.getByRole("heading", { level: 1 })).toBeVisible();
  await page.goto(`/rollouts#token=${env("TOKEN")}`);
  await expect(button(page, "Approve")).toBeEnabled();

  await request.post(`${env("ISSUER")}/stop`);
  for (const each of [page, form]) await expect(each.getByText("Not live since")).toBeVisible();
  await expect(button(page, "Approve")).toBeDisabled();
  await expect(button(page, "Abort")).toBeEnabled();
  await inspect(page, "outage");

  await request.post(`${env("ISSUER")}/start`);
  for (const each of [page, form]) await expect(each.getByText("Not live since")).toBeHidden();
  await button(page, "Approve").click();
  await confirm(page, "Approve");
  await expect(page.getByRole("main").getByRole("listitem")).toContainText(["Succeeded"]);
  forgive(pageErrors, /net::ERR_|^WebSocket connection to/);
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
