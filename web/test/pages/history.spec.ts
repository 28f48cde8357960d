import { expect } from "@playwright/test";
import { markup } from "../cluster";
import { button, inspect, region, test } from "../fixtures";

test("the history follows what is done, and is searched by its address", async ({ page, cluster }) => {
  const rows = region(page, "Entries").getByRole("listitem");
  async function search(fields: Record<string, string>) {
    await button(page, "Clear").click();
    for (const [label, value] of Object.entries(fields)) await page.getByLabel(label, { exact: true }).fill(value);
    await page.keyboard.press("Enter");
  }
  await Promise.all([cluster.deployment("web", 3), cluster.deployment("cart", 1)]);
  await cluster.open(page, "/history", "victor", "viewer");
  await expect(page.getByText("Nothing has been rolled out yet.")).toBeVisible();
  await inspect(page, "history-empty");

  const first = { replicas: 1, pause: true };
  await cluster.start("web-v2", "web", "shop/web:v2", { labels: { ticket: "OPS-12" }, reason: markup });
  await cluster.expectField("rollout/web-v2", ".status.reason", "AwaitingApproval");
  await cluster.api("PUT", "rollouts/web-v2/batches", { batches: [first, { replicas: 2, bakeSeconds: 600 }] });
  const ada = await cluster.token("ada", "operator");
  await cluster.api("POST", "rollouts/web-v2/resume", { batch: 0, reason: "the canary is fine" }, ada);
  const freezes = [{ name: "sale", from: "2020-01-01T00:00:00Z", until: "2100-01-01T00:00:00Z" }];
  await cluster.api("PUT", "rolloutpolicies/rules", { selector: { matchLabels: { app: "cart" } }, rules: { freezes } });
  await cluster.start("cart-v2", "cart", "shop/cart:v2", { override: true, reason: "outage" });

  await expect(rows.filter({ hasText: "approve batch 1 by ada" })).toContainText("Reason: the canary is fine");
  await expect(rows.filter({ hasText: "resize" })).toContainText(
    "Before1 (approval) → 100%After1 (approval) → 2 (10 min bake) → 100%",
  );
  await expect(rows.filter({ hasText: "Reason: outage" })).toBeVisible();
  await inspect(page, "history");

  await search({ Actor: "ada", Since: "1h" });
  await expect(page).toHaveURL("/history?actor=ada&since=1h");
  await expect(rows).toHaveText([/web-v2.*approve batch 1/]);
  await cluster.expectField("rollout/web-v2", ".status.history[?(@.approval==true)].actor", "ada");

  await page.getByLabel("Actor").clear();
  await page.getByLabel("Action").selectOption("create");
  await page.getByLabel("Label").fill("ticket=OPS-12");
  await button(page, "Search").click();
  await expect(rows).toContainText([`Reason: ${markup}`]);
  await page.reload();
  await expect(page.getByLabel("Label")).toHaveValue("ticket=OPS-12");
  await expect(rows).toHaveText([/web-v2.*ticket=OPS-12.*create/]);

  await search({ Target: "deployment/web", Until: "2020-01-01" });
  await expect(page.getByText("No entry matches.")).toBeVisible();
  await search({ Since: "last week" });
  await expect(page.getByRole("alert")).toContainText("since");
  await expect(page.getByLabel("Since")).toHaveAttribute("aria-invalid", "true");
  await inspect(page, "history-refused");

  await button(page, "Clear").click();
  await page.getByLabel("Overrides only").check();
  await button(page, "Search").click();
  await expect(rows).toContainText([`Overrides freezes of ${cluster.namespace}/rules (sale)`]);
  await expect(rows).toHaveCount(1);
  await rows.getByRole("link").click();
  await expect(page.getByRole("heading", { name: "cart-v2" })).toBeFocused();
  await cluster.expectField("rollout/cart-v2", ".status.history[0].override.rules[0].freeze", "sale");
});
