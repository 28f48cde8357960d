import { expect, type Page } from "@playwright/test";
import { draftOf, groupInputOf, inputOf } from "../../src/rollouts/plan";
import type { Cluster } from "../cluster";
import { env } from "../environment";
import { button, inspect, region, test } from "../fixtures";
import { command, confirm, dialog, editorOf, status, timeline } from "../release";

const sizes = ".spec.batches[*].replicas";
const gate = (replicas: number): object => ({ replicas, pause: true });

test("an edit of the batches loses nothing, and overwrites nobody", async ({ page, cluster }) => {
  const resize = (...batches: object[]) => cluster.api("PUT", "rollouts/web-v2/batches", { batches });
  await cluster.deployment("web", 6);
  await cluster.start("web-v2", "web", "shop/web:v2", { batches: [gate(1), gate(2), gate(3)] });
  await cluster.open(page, `/rollouts/${cluster.namespace}/web-v2`);
  await expect(status(page)).toContainText("Batch 1 waits for approval.");
  await button(page, "Edit batches").click();
  const form = page.getByRole("form", { name: "Edit batches" });
  const size = editorOf(page, 2).getByLabel("Size");

  await test.step("a double click on Remove removes one", async () => {
    await expect(editorOf(page, 1).getByLabel("Size")).toBeDisabled();
    await editorOf(page, 2).getByRole("button", { name: "Remove" }).dblclick({ delay: 100 });
    await expect(form.getByRole("group")).toHaveCount(3);
    await expect(size).toHaveValue("3");
  });

  await test.step("Approve waits for unsaved edits", async () => {
    await expect(button(page, "Approve")).toBeDisabled();
    await expect(button(page, "Approve")).toHaveAccessibleDescription(/Save or cancel your edits/);
    await expect(button(page, "Abort")).toBeEnabled();
    await size.fill("150%");
    await expect(button(page, "Save batches")).toBeDisabled();
    await size.fill("40 %");
    await expect(editorOf(page, 2)).toContainText("3 of 6 pods");
  });

  await test.step("Enter never replaces a colleague's plan", async () => {
    await resize(gate(1), gate(5));
    await expect(form.getByRole("alert")).toContainText("Someone else has changed the batches");
    await size.press("Enter");
    await size.press("Enter");
    await button(page, "Replace with mine").press("Enter");
    await expect(dialog(page)).toBeVisible();
    await page.keyboard.press("Enter");
    await expect(dialog(page)).toBeHidden();
    await inspect(page, "batches-conflict");
    expect(await cluster.field("rollout/web-v2", sizes)).toBe("1 5 100%");
    await expect(size).toHaveValue("40 %");
    await button(page, "Replace with mine").click();
    await confirm(page, "Replace");
    await cluster.expectField("rollout/web-v2", sizes, "1 40% 100%");
    await expect(button(page, "Edit batches")).toBeFocused();
    await expect(timeline(page).nth(1)).toContainText("40%");
  });

  await test.step("a batch that starts meanwhile is named as the conflict", async () => {
    await resize(gate(1), gate(2));
    await expect(timeline(page).nth(1)).toContainText("2 pods");
    await button(page, "Edit batches").click();
    await size.fill("3");
    await button(page, "Add a batch").click();
    await editorOf(page, 3).getByLabel("Size").fill("4");
    await editorOf(page, 3).getByLabel("Approval").check();
    await cluster.api("POST", "rollouts/web-v2/resume", { batch: 0 });
    await expect(form.getByRole("alert")).toContainText("Batch 2 has started meanwhile");
    await button(page, "Take that edit back").click();
    await expect(size).toBeDisabled();
    await form.getByLabel("Reason").fill("one more step");
    await button(page, "Save batches").click();
    await cluster.expectField("rollout/web-v2", sizes, "1 2 4 100%");
    await expect(region(page, "History")).toContainText("Reason: one more step");
  });

  await test.step("an approval does not go through for a plan that has changed under its dialog", async () => {
    await expect(status(page)).toContainText("Batch 2 waits for approval.");
    await button(page, "Approve").click();
    await expect(dialog(page)).toContainText("Batch 3 takes that to 4.");
    await resize(gate(1), gate(2));
    await expect(page.locator(".timeline > li")).toHaveCount(3);
    await confirm(page, "Approve");
    await expect(dialog(page)).toContainText("Its batches have been edited.");
    expect(await cluster.field("rollout/web-v2", ".spec.commands[*].batch")).toBe("0");
  });
});

test("checks are drawn with their bounds, and outlast an edit", async ({ page, cluster }) => {
  const often = { intervalSeconds: 1, failureThreshold: 100 };
  const checks = [
    { name: "errors", prometheus: { query: "floor(vector(time())) % 2 * 2", min: 0, max: 1.5 }, ...often },
    { name: "absent", prometheus: { query: "no_such_metric", max: 1 }, ...often },
    { name: "smoke", http: { url: `${env("CHECK_URL")}/smoke` }, ...often },
  ];
  const batches = [gate(1), ...[2, 3].map((replicas) => ({ replicas, bakeSeconds: 600, checks }))];
  await cluster.deployment("web", 3);
  await cluster.start("web-v2", "web", "shop/web:v2", { batches });
  await cluster.open(page, `/rollouts/${cluster.namespace}/web-v2`);
  await expect(status(page)).toContainText("Needs approval");

  // A write that leaves the plan alone, as a check's result does, comes between the page's read and its own write.
  await page.route("/graphql", async (route) => {
    const isResize = route.request().postData()?.includes("mutation Resize");
    if (isResize) await cluster.kubectl("annotate", "--overwrite", "rollout/web-v2", "touched=once");
    await route.continue();
  });
  const storedChecks = await cluster.field("rollout/web-v2", ".spec.batches[1].checks");
  await button(page, "Edit batches").click();
  await editorOf(page, 2).getByLabel("Bake (s)").fill("900");
  await button(page, "Save batches").click();
  await cluster.expectField("rollout/web-v2", ".spec.batches[1].bakeSeconds", "900");
  expect(await cluster.field("rollout/web-v2", ".spec.batches[1].checks")).toBe(storedChecks);
  await command(page, "Approve");
  await expect(status(page)).toContainText(/Batch 2 bakes until \d+:\d\d:\d\d/);

  const check = (title: string) => region(page, "Checks").getByRole("listitem").filter({ hasText: title });
  const chart = check("Batch 2: errors").getByRole("img");
  await expect(chart).toHaveAccessibleName(/\d+ passed, \d+ failed, with values from 0 to 2\. It passes from 0 to 1.5/);
  await expect(check("Batch 2: absent").getByRole("img")).toHaveAccessibleName(/runs?: \d+ inconclusive\./);
  await expect(check("Batch 2: smoke").getByRole("img")).toHaveAccessibleName(/runs?: \d+ passed\./);
  await expect(check("Batch 3: errors")).toContainText("Not run");
  await expect(chart).toContainText("max 1.5");
  const heightOf = async (part: string) => (await chart.locator(part).first().boundingBox())!.y;
  expect(await heightOf("path.bad")).toBeLessThan(await heightOf("line.bound"));
  expect(await heightOf("path.good")).toBeGreaterThan(await heightOf("line.bound"));
  await check("Batch 2: errors").getByText("The runs as a table").press("Enter");
  await expect(page.getByRole("row", { name: /Failed 2$/ }).first()).toBeVisible();
  await inspect(page, "rollout-checks");

  await button(page, "Pause").dblclick({ delay: 150 });
  await expect(status(page)).toContainText("Batch 2 is paused.");
  await expect(timeline(page).nth(1)).toContainText("Paused");
  await expect(button(page, "Pause")).toBeFocused();
  await expect(button(page, "Resume")).toBeEnabled();
  await button(page, "Resume").press("Enter");
  await expect(status(page)).toContainText("Baking");
  await command(page, "Promote");
  await cluster.expectField("rollout/web-v2", ".status.phase", "Succeeded");
  expect(await cluster.field("rollout/web-v2", ".spec.commands[*].action")).toBe("resume pause resume promote");
  await expect(region(page, "History")).toContainText(/pause( batch 2)? by grace/);
});

/** Plays the gateway, which confirms each change of the route, until the page's status has a text. */
async function confirmRouteUntil(cluster: Cluster, page: Page, text: string): Promise<void> {
  async function confirmAndRead(): Promise<string> {
    const accepted = {
      type: "Accepted",
      status: "True",
      reason: "Accepted",
      message: "",
      lastTransitionTime: "2020-01-01T00:00:00Z",
      observedGeneration: Number(await cluster.field("httproute/web", ".metadata.generation")),
    };
    const parents = [{ parentRef: { name: "gateway" }, controllerName: "example.com/test", conditions: [accepted] }];
    const patch = JSON.stringify({ status: { parents } });
    await cluster.kubectl("patch", "httproute/web", "--subresource=status", "--type=merge", `--patch=${patch}`);
    return status(page).innerText();
  }
  await expect.poll(confirmAndRead, { intervals: [200] }).toContain(text);
}

test("traffic is shown beside the pods, and its weights and matches are edited", async ({ page, cluster }) => {
  await cluster.deployment("web", 3);
  await cluster.apply(
    "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}",
    `{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: web},
      spec: {parentRefs: [{name: gateway}], rules: [{backendRefs: [{name: web, port: 80}]}]}}`,
  );
  const match = [{ headers: [{ name: "x-canary", value: "1" }] }];
  await cluster.start("web-v2", "web", "shop/web:v2", {
    traffic: { httpRoute: "web", service: "web", drainSeconds: 1 },
    batches: [
      { ...gate(1), weight: 5, match },
      { ...gate(1), weight: 10 },
    ],
  });
  await cluster.open(page, `/rollouts/${cluster.namespace}/web-v2`);
  await button(page, "Edit batches").click();
  const weight = editorOf(page, 2).getByLabel("Weight");
  await weight.fill("2");
  await weight.press("Enter");
  await expect(weight).toHaveAccessibleDescription(/lower than an earlier batch/);
  await weight.fill("20");
  await editorOf(page, 2).getByRole("button", { name: "Add a match" }).click();
  await editorOf(page, 2).getByLabel("Header").fill("user");
  await editorOf(page, 2).getByLabel("Comparison").selectOption("RegularExpression");
  await editorOf(page, 2).getByLabel("Value").fill("^test");
  await expect(status(page)).toContainText("sends 0% of the requests");
  await confirmRouteUntil(cluster, page, "Batch 1 waits for approval.");
  await expect(status(page)).toContainText(
    "HTTPRoute web sends 5% of the requests to the new revision, which has 33% of the 3 replicas. " +
      "Every request with x-canary = 1 goes there too.",
  );
  await inspect(page, "rollout-traffic");
  await button(page, "Save batches").click();
  await expect(timeline(page).nth(1)).toContainText("20% of requests, requests with user ~ ^test");

  await command(page, "Approve");
  await confirmRouteUntil(cluster, page, "Batch 2 waits for approval.");
  await expect(status(page)).toContainText(/sends 20% of the requests.*with user ~ \^test/);
  const rules = await cluster.field("httproute/web", ".spec.rules");
  expect(rules).toContain(`"weight":20}`);
  expect(rules).toContain(`{"name":"user","type":"RegularExpression","value":"^test"}`);
});

test("the editor gives back what it does not edit", () => {
  const gates = {
    nodeSelector: [{ key: "zone", value: "a" }],
    checks: [{ name: "smoke", http: { url: "https://checks.example.com" }, failureThreshold: 1 }],
  };
  const batch = { replicas: 1, weight: 0, match: [{ headers: [{ name: "x-canary", value: "1" }] }], ...gates };
  expect(inputOf({ ...draftOf(batch), size: "2" })).toEqual({ ...batch, replicas: 2 });
  const ofGroup = { members: [{ member: "api", replicas: "50%" }], ...gates };
  expect(groupInputOf({ ...draftOf(ofGroup), bake: "5" })).toEqual({ ...ofGroup, bakeSeconds: 5 });
});
