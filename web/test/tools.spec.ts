import { expect } from "@playwright/test";
import { env } from "./environment";
import { test } from "./fixtures";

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
