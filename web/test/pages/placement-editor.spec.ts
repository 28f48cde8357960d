import { expect } from "@playwright/test";
import { button, inspect, region, test } from "../fixtures";
import { confirmDeletion, field, preview, yamlOf } from "./editing";

test("a placement is created, shows each cluster's images, and is edited and deleted", async ({ page, cluster }) => {
  // The hub is its own member, for this namespace alone.
  const registration = `../../clusters/${cluster.namespace}`;
  const kubeconfig = await cluster.kubectl("config", "view", "--minify", "--flatten");
  await cluster.api("PUT", registration, { kubeconfig, namespaces: [cluster.namespace], labels: { region: "eu" } });
  const grid = region(page, "Clusters");

  await cluster.open(page, "/placements");
  await expect(page.getByText("There are no placements.")).toBeVisible();
  await inspect(page, "placements-empty");
  await page.getByRole("link", { name: "New placement" }).click();
  await field(page, "Name").fill("web");
  await yamlOf(page).fill(`overrides:
    - clusterSelector: {matchLabels: {region: eu}}
      target: {kind: Deployment, name: web}
      patch: [{op: add, path: /spec/template/spec/containers/-, value: {name: geo, image: "geo:eu"}}]`);
  await button(page, "Add a Deployment").click();
  await field(page, "Image of app").fill("shop/web:v1");
  await field(page, "Cluster labels").fill("region=eu");
  await preview(page, `At once: The objects are created in 1 cluster (${cluster.namespace})`);
  await inspect(page, "placement-editor");
  await button(page, "Create").click();
  await expect(grid.getByText("Yes")).toHaveCount(4);
  await expect(grid).toContainText(/shop\/web:v1.*geo:eu/);
  expect(await cluster.field("deployment/web", ".spec.template.spec.containers[*].image")).toBe("shop/web:v1 geo:eu");

  await button(page, "Edit").click();
  await field(page, "Cluster labels").fill("regoin=eu");
  await preview(page, "It chooses no cluster");
  await field(page, "Cluster labels").fill("region=eu");
  await field(page, "Number of clusters").fill("0");
  await preview(page, `Its objects are deleted in 1 cluster (${cluster.namespace})`);
  await field(page, "Number of clusters").clear();
  await field(page, "Image of app").fill("shop/web:v2-pull-error");
  await preview(page, "At once: The change goes to the clusters, 1 at a time, with no gate");
  await button(page, "Save").click();
  await expect(grid).toContainText(/shop\/web:v1 → shop\/web:v2-pull-error.*Image pull back off/);
  expect(await cluster.podImages("web")).toEqual(["shop/web:v1", "shop/web:v2-pull-error"]);
  await expect(region(page, "Status")).toContainText("Failing in 1 cluster");
  await inspect(page, "placement-failing");
  await page.getByRole("link", { name: "Needs you" }).click();
  await expect(region(page, "Failing outside a rollout")).toContainText(/web.*Placement.*Failing in 1 cluster/);
  await inspect(page, "needs-you-objects");
  await page.getByRole("link", { name: "web", exact: true }).click();

  await confirmDeletion(page, "deleted in every cluster");
  await cluster.expectField("deployment/web", ".metadata.name", "");
  await cluster.expectField("placement/web", ".metadata.name", "");
  await cluster.api("DELETE", registration);
});
