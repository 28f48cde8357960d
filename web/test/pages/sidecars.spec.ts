import { expect } from "@playwright/test";
import { type Cluster, deploymentOf } from "../cluster";
import { button, inspect, region, test } from "../fixtures";
import { confirmDeletion, expectErrorAt, field, preview, yamlOf } from "./editing";

async function sidecarImages(cluster: Cluster, app: string): Promise<string> {
  const images = "{.items[*].spec.containers[1:].image}";
  return cluster.kubectl("get", "pods", `--selector=app=${app}`, `--output=jsonpath=${images}`);
}

/** kube-apiserver loads a set's webhook a moment after the set is stored. */
async function awaitInjection(cluster: Cluster, app: string, image: string): Promise<void> {
  const probe = ["run", "probe", "--image=probe", `--labels=app=${app}`, "--dry-run=server", "--output=yaml"];
  await expect.poll(() => cluster.kubectl(...probe)).toContain(image);
}

test("a set is created, upgraded, told apart from its failed rollout, and deleted", async ({ page, cluster }) => {
  const status = region(page, "Status");
  const pods = region(page, "Pods").getByRole("listitem");
  await cluster.open(page, "/sidecars");
  await expect(page.getByText("There are no sidecar sets.")).toBeVisible();
  await inspect(page, "sidecars-empty");
  await page.getByRole("link", { name: "New sidecar set" }).click();
  await field(region(page, "Identity"), "Name").fill("agent");
  await yamlOf(page).fill("containers: [{name: agent, image: 'agent:v1', env: [{name: MODE, value: tail}]}]");
  await button(page, "Preview").click();
  await expectErrorAt(field(page, "Pod labels"), /empty|Required/);
  await field(page, "Pod labels").fill("app=web");
  await preview(page, "It matches no pod");
  await button(page, "Create").click();
  await expect(status).toContainText("Matches no pod");
  await inspect(page, "sidecar-set-empty");
  await awaitInjection(cluster, "web", "agent:v1");
  await cluster.deployment("web", 2);
  await expect(status).toContainText(/Up to date.*2 of 2 up to date/);

  await button(page, "Edit").click();
  await field(page, "Image").fill("agent:v2");
  await preview(page, /containers\[0\].image.*agent:v1.*agent:v2.*At once: Sidecars restart in 2 running pods/);
  await inspect(page, "sidecar-editor-preview");
  await button(page, "Save").click();
  await button(page, "Normal").click();
  await expect(pods).toContainText([/Normal agent:v2/, /Normal agent:v2/]);
  expect(await sidecarImages(cluster, "web")).toBe("agent:v2 agent:v2");
  expect(await cluster.field("tss/agent", ".spec.containers[0].env[0].value")).toBe("tail");

  const target = { kind: "SidecarSet", name: "agent" };
  await cluster.start("v3", "", "", { target, images: { agent: "agent:v3-never-ready" } });
  await expect(status).toContainText("1 not ready");
  await cluster.kubectl("patch", "rollout/v3", "--type=merge", `--patch={"spec":{"progressDeadlineSeconds":1}}`);
  await expect(status).toContainText("Rollout failed");
  await cluster.expectField("rollout/v3", ".status.conditions[?(@.type=='Stalled')].status", "True");
  await expect(button(page, "Edit")).toBeDisabled();
  await button(page, "Updating").click();
  await expect(pods).toHaveText([/Updating agent:v3-never-ready/]);
  await button(page, "Unhealthy").click();
  await expect(pods).toHaveText([/agent:v3-never-ready.*NotReady/]);
  await inspect(page, "sidecar-set-failed");
  await page.getByRole("link", { name: "Sidecars" }).click();
  await expect(page.getByRole("main").getByRole("listitem")).toHaveText([/Rollout failed/]);
  await inspect(page, "sidecars");

  await cluster.api("POST", "rollouts/v3/abort");
  await expect.poll(() => sidecarImages(cluster, "web")).toBe("agent:v2 agent:v2");
  await page.getByRole("link", { name: "agent" }).click();
  await confirmDeletion(page, "Running pods keep theirs");
  await cluster.expectField("tss/agent", ".metadata.name", "");
  expect(await sidecarImages(cluster, "web")).toBe("agent:v2 agent:v2");
});

test("a platform-wide set opens from its row, and its pods are filtered by reason", async ({ page, cluster }) => {
  const name = cluster.namespace;
  const setOf = (apps: string[], image: string) => ({
    selector: { matchExpressions: [{ key: "app", operator: "In", values: apps }] },
    containers: [{ name: "agent", image }],
  });
  const namespaceSelector = { matchLabels: { "kubernetes.io/metadata.name": cluster.namespace } };
  const platform = { ...setOf(["old", "new"], "platform:v1"), namespaceSelector };
  const putPlatformSet = (spec: object) => cluster.api("PUT", `../tidegate-system/sidecarsets/${name}`, spec);
  await putPlatformSet(platform);
  await cluster.api("PUT", `sidecarsets/${name}`, setOf(["own"], "tenant:v1"));
  await awaitInjection(cluster, "old", "platform:v1");
  await cluster.deployment("old", 1);
  await putPlatformSet({ ...platform, containers: [{ name: "agent", image: "platform:v1", args: ["verbose"] }] });
  await awaitInjection(cluster, "new", "verbose");
  await cluster.apply(deploymentOf("new", 1));

  await cluster.open(page, "/sidecars", "victor", "viewer");
  await page.getByRole("listitem").filter({ hasText: "platform-wide" }).getByRole("link").click();
  const pods = region(page, "Pods").getByRole("listitem");
  await expect(region(page, "Status")).toContainText(/1 to recreate.*platform:v1/);
  await expect(pods).toHaveText([/new-/, /old-/]);
  await button(page, "Needs recreating").click();
  await page.reload();
  const old = await cluster.kubectl("get", "pods", "--selector=app=old", "--output=jsonpath={.items[0].metadata.name}");
  await expect(pods).toContainText([old]);
  await expect(pods).toHaveCount(1);
  expect(await cluster.field(`pod/${old}`, ".spec.containers[1].args")).toBe("");

  await page.goto(`/sidecars/${cluster.namespace}/${name}`);
  await expect(region(page, "Status")).toContainText(/Matches no pod.*tenant:v1/);
  await cluster.api("DELETE", `../tidegate-system/sidecarsets/${name}`);
});
