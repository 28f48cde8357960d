import { expect } from "@playwright/test";
import { button, region, test } from "../fixtures";

const numbered = (prefix: string, count: number): string[] =>
  Array.from({ length: count }, (_, i) => `${prefix}-${String(i).padStart(2, "0")}`);

// The rollouts have no target, and so fail at once: only their number matters.
test("the first load is small, long lists come in pages, and an emptied page is left", async ({ page, cluster }) => {
  const rows = page.getByRole("main").getByRole("listitem");
  const names = numbered("release", 30);
  await cluster.apply(
    ...names.map((name) => ({
      apiVersion: "tidegate.dev/v1alpha1",
      kind: "Rollout",
      metadata: { name },
      spec: { target: { kind: "Deployment", name }, images: { app: "shop/web:v2" }, batches: [{ replicas: "100%" }] },
    })),
  );
  await cluster.open(page, "/rollouts?state=failing");
  await expect(page.getByText("1–25 of 30")).toBeVisible();
  await expect(rows).toHaveCount(25);
  const sizes = await page.evaluate(() =>
    performance.getEntries().map((entry) => (entry as PerformanceResourceTiming).transferSize ?? 0),
  );
  const kibibytes = sizes.reduce((sum, size) => sum + size) / 1024;
  expect(kibibytes).toBeGreaterThan(20);
  expect(kibibytes).toBeLessThan(250);
  await button(page, "Next").press("Enter");
  await expect(rows).toHaveCount(5);
  await expect(button(page, "Next")).toBeFocused();
  await page.getByLabel("Search").pressSequentially("release-17");
  await expect(rows).toHaveText([/^release-17/]);

  // Each has two entries: its creation and its end.
  await page.getByRole("link", { name: "History" }).click();
  await expect(page.getByText("1–50 of 60")).toBeVisible();
  await button(page, "Next").press("Enter");
  await expect(page.getByText("51–60 of 60")).toBeVisible();
  await expect(button(page, "Next")).toBeFocused();

  const lastPage = await region(page, "Entries").getByRole("link").allInnerTexts();
  await cluster.kubectl("delete", "rollouts", ...new Set(lastPage));
  const left = (await cluster.kubectl("get", "rollouts", "--output=name")).split("\n");
  await expect(rows).toHaveCount(2 * left.length);
  await expect(button(page, "Next")).toHaveCount(0);
});

test("a sidecar set's pods come in pages", async ({ page, cluster }) => {
  const labels = { app: "many" };
  const items = numbered("pod", 51).map((name) => ({
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, labels },
    spec: { schedulerName: "none", containers: [{ name: "app", image: "web:v1" }] },
  }));
  await cluster.apply(...items);
  const containers = [{ name: "agent", image: "agent:v1" }];
  await cluster.api("PUT", "sidecarsets/agent", { selector: { matchLabels: labels }, containers });
  await cluster.open(page, `/sidecars/${cluster.namespace}/agent`);
  await expect(page.getByText("1–50 of 51")).toBeVisible();
  await button(page, "Next").click();
  await expect(region(page, "Pods").getByRole("listitem")).toContainText(["pod-50"]);
});
