// BenchmarkDashboard in test/bench runs this. It sets no limit on any time: it only writes them down.
import { expect, type Page } from "@playwright/test";
import { writeFileSync } from "node:fs";
import { env } from "./environment";
import { test } from "./fixtures";

const keys = 60;
const keyIntervalMs = 150;
const watchingMs = 5000;

interface Timings {
  firstRowsMs: number;
  inputMs: number[];
}

declare const timings: Timings;

/** Runs in the page. An input's time goes from the key's press, with its wait in the queue, to the next paint. */
function recordTimings(): void {
  const taken: Timings = { firstRowsMs: 0, inputMs: [] };
  Object.assign(window, { timings: taken });
  const afterPaint = (then: () => void) => requestAnimationFrame(() => setTimeout(then));
  new MutationObserver((_, observer) => {
    if (!document.querySelector("main li")) return;
    observer.disconnect();
    afterPaint(() => (taken.firstRowsMs = performance.now()));
  }).observe(document, { childList: true, subtree: true });
  addEventListener("keydown", ({ timeStamp }) => {
    const finish = () => taken.inputMs.push(performance.now() - timeStamp);
    addEventListener("input", () => afterPaint(finish), { once: true });
  });
}

/** Presses the keys in turn, each of which must change the focused control, and returns the 95th percentile. */
async function inputLatency(page: Page, cycle: string[]): Promise<number> {
  for (let i = 0; i < keys; i++) {
    await page.keyboard.press(cycle[i % cycle.length]!);
    await page.waitForTimeout(keyIntervalMs);
  }
  await expect.poll(() => page.evaluate(() => timings.inputMs.length)).toBe(keys);
  const times = await page.evaluate(() => timings.inputMs.splice(0));
  return times.sort((a, b) => a - b)[Math.floor(0.95 * (keys - 1))]!;
}

/** Returns the percentage of time for which the page's thread works while nobody touches it. */
async function busyPercent(page: Page): Promise<number> {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable");
  await page.waitForTimeout(watchingMs);
  const { metrics } = await session.send("Performance.getMetrics");
  return (100 * 1000 * metrics.find(({ name }) => name === "TaskDuration")!.value) / watchingMs;
}

test("the first page and the list are used while their rollouts change", async ({ page }) => {
  async function expectAllListed() {
    const listed = async () => {
      const counts = await page.locator("main h2 .muted").allInnerTexts();
      return counts.reduce((sum, count) => sum + Number(count), 0);
    };
    await expect.poll(listed).toBe(Number(env("ROLLOUTS")));
  }
  await page.addInitScript(recordTimings);
  await page.goto(`/#token=${env("TOKEN")}`);
  await page.waitForFunction(() => timings.firstRowsMs > 0);
  await expectAllListed();
  const figures = {
    "first-rows-ms": await page.evaluate(() => timings.firstRowsMs),
    "busy-%": await busyPercent(page),
    "filter-p95-ms": 0,
    "search-p95-ms": 0,
  };
  await page.getByLabel("Namespace").focus();
  figures["filter-p95-ms"] = await inputLatency(page, ["ArrowDown", "ArrowUp"]);

  await page.getByRole("link", { name: "Rollouts", exact: true }).click();
  await expect(page.getByRole("heading", { name: "Rollouts", exact: true })).toBeFocused();
  await expectAllListed();
  await page.getByLabel("Search").focus();
  figures["search-p95-ms"] = await inputLatency(page, [..."web-1", ...Array<string>(5).fill("Backspace")]);
  writeFileSync(env("FIGURES"), JSON.stringify(figures));
});
