import { expect } from "@playwright/test";
import { env } from "./environment";
import { inspect, test } from "./fixtures";

test("the reference lists the routes", async ({ page }) => {
  await page.goto("/reference");
  await page.getByText("Start a rollout", { exact: true }).click();
  await expect(page.getByText("Idempotency-Key").first()).toBeVisible();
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
