import { expect } from "@playwright/test";
import { env } from "./environment";
import { test } from "./fixtures";

test("the first load is small, and 1,000 rollouts and 5,000 pods come in pages", async ({ page }) => {
  const elements = () => page.locator("*").count();
  await page.goto(`/#token=${env("TOKEN")}`);
  await expect(page.getByText("1–25 of 1000")).toBeVisible();
  const sizes = await page.evaluate(() =>
    performance.getEntries().map((entry) => (entry as PerformanceResourceTiming).transferSize ?? 0),
  );
  const kibibytes = sizes.reduce((sum, size) => sum + size) / 1024;
  console.log(`The first load is ${kibibytes.toFixed(0)} KiB.`);
  expect(kibibytes).toBeGreaterThan(20);
  expect(kibibytes).toBeLessThan(250);
  expect(await elements()).toBeLessThan(1500);
  await page.getByLabel("Search").pressSequentially("release-0777");
  await expect(page.getByRole("main").getByRole("listitem")).toContainText(["release-0777"]);
  await expect(page.getByRole("main").getByRole("listitem")).toHaveCount(1);

  await page.goto(`/sidecars/${env("NAMESPACE")}/agent`);
  await expect(page.getByText("1–50 of 5000")).toBeVisible();
  await page.getByRole("button", { name: "Next" }).click();
  await expect(page.getByText("pod-0050")).toBeVisible();
  expect(await elements()).toBeLessThan(1500);
});
