import { expect } from "@playwright/test";
import { env } from "./environment";
import { inspect, test } from "./fixtures";

test("the reference shows examples, and sends one as a dry run", async ({ page, request }) => {
  await page.goto("/reference");
  const operation = (id: string) => page.locator(`.opblock[id$="-${id}"]`);
  for (const [id, shown] of [
    ["putSidecarSet", '"image": "platform/log-agent:v2"'],
    ["getPlacementSpec", '"image": "shop/storefront:v2"'],
    ["resizeGroupBatches", '"indexer": 1'],
    ["createRollout", '"bakeSeconds": 60'],
  ] as const) {
    await operation(id).locator(".opblock-summary-control").click();
    await expect(operation(id)).toContainText(shown);
    await expect(operation(id).locator(".responses-table .example").first()).toBeVisible();
    await expect(operation(id)).not.toContainText(/additionalProp|-2000000000/);
  }

  await page.getByRole("button", { name: "Authorize", exact: true }).click();
  await page.locator(".auth-container input").fill(env("TOKEN"));
  await page.getByRole("button", { name: "Apply credentials" }).click();
  await page.locator(".auth-container").getByRole("button", { name: "Close" }).click();

  const create = operation("createRollout");
  await expect(create).toContainText("Idempotency-Key");
  await create.getByRole("button", { name: "Try it out" }).click();
  await expect(create.getByPlaceholder("namespace")).toHaveValue("shop");
  await create.getByPlaceholder("namespace").fill(env("NAMESPACE"));
  // The field passes its value on when it loses the focus.
  await create.getByPlaceholder("namespace").blur();
  await create.getByRole("button", { name: "Execute" }).click();
  await expect(create.locator(".request-url")).toContainText(`${env("NAMESPACE")}/rollouts?dryRun=true`);
  await expect(create.locator(".live-responses-table")).toContainText('"name": "web-v2"');

  const stored = await request.get(`/api/v1/namespaces/${env("NAMESPACE")}/rollouts/web-v2`, {
    headers: { Authorization: `Bearer ${env("TOKEN")}` },
  });
  expect(stored.status()).toBe(404);
});

test("the explorer runs a query and a subscription", async ({ page }) => {
  await page.goto("/explorer");
  await page.getByLabel("Token").fill(env("TOKEN"));
  await page.getByRole("button", { name: "Open" }).click();
  await expect(page.locator(".graphiql-query-editor .CodeMirror")).toContainText("viewer");
  await expect(page.getByLabel("Result Window").locator(".CodeMirror")).toBeVisible();
  await page.getByRole("button", { name: /Execute query/ }).click();
  await expect(page.getByLabel("Result Window")).toContainText('"subject": "ada"');

  await page.locator(".graphiql-query-editor .CodeMirror").click();
  await page.keyboard.press("Control+a");
  await page.keyboard.insertText("subscription { standbyPoolChanged { name } }");
  await page.getByRole("button", { name: /Execute query/ }).click();
  await expect(page.getByLabel("Result Window")).toContainText('"standbyPoolChanged": null');
  await expect(page.getByLabel("Result Window")).not.toContainText('"errors"');
});

test("the explorer refuses a wrong token, stores nothing, and closes when its token expires", async ({ page }) => {
  const editor = page.locator(".graphiql-query-editor .CodeMirror");
  const stored = () => page.evaluate(() => Object.keys(localStorage));
  let expire = () => {};
  await page.routeWebSocket(/graphql/, (socket) => {
    socket.connectToServer();
    expire = () => void socket.close({ code: 4403, reason: "UNAUTHENTICATED: the token has expired" });
  });
  await page.addInitScript(() => localStorage.setItem("graphiql:variables", "left by an earlier release"));
  await page.goto(`/#token=${env("TOKEN")}`);
  await page.getByRole("link", { name: "GraphQL explorer" }).click();
  await page.getByLabel("Token").fill("wrong");
  await page.getByRole("button", { name: "Open" }).click();
  await expect(page.getByRole("alert")).toContainText(/The explorer is closed: .*token/);
  await expect(editor).toHaveCount(0);
  await inspect(page, "explorer-refused");

  await page.getByRole("button", { name: "Use the dashboard's sign-in" }).click();
  await expect(editor).toContainText("viewer");
  await editor.click();
  await page.keyboard.press("Control+a");
  await page.keyboard.insertText("{ kubeconfig: viewer { subject } }");
  await page.getByRole("button", { name: /Execute query/ }).click();
  await expect(page.getByLabel("Result Window")).toContainText('"kubeconfig"');
  expect(await stored()).toEqual([]);

  expire();
  await expect(page.getByRole("alert")).toContainText("the token has expired");
  await page.getByLabel("Token").fill(env("TOKEN"));
  await page.getByRole("button", { name: "Open" }).click();
  await expect(editor).toContainText("rollouts");
  await expect(page.locator("body")).not.toContainText("kubeconfig");
});
