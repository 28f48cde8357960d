import { expect } from "@playwright/test";
import { test } from "./fixtures";

test("sign in at a provider that needs a client secret", async ({ page }) => {
  await page.goto("/pools");
  await page.getByRole("button", { name: /Sign in with/ }).click();
  await expect(page.getByRole("banner")).toContainText("corp:grace");
  await expect(page).toHaveURL("/pools");
});
