import { expect, type Locator, type Page } from "@playwright/test";
import { button, region } from "../fixtures";

export const yamlOf = (page: Page): Locator => page.getByLabel("Spec as YAML");
export const field = (within: Page | Locator, label: string): Locator => within.getByLabel(label, { exact: true });
export const item = (page: Page, name: string): Locator => page.getByRole("group", { name, exact: true });

/** Previews the draft, and checks what the preview says. */
export async function preview(page: Page, says: string | RegExp): Promise<void> {
  await button(page, "Preview").click();
  await expect(region(page, "Preview")).toContainText(says);
}

export async function expectErrorAt(control: Locator, message: RegExp): Promise<void> {
  await expect(control).toHaveAttribute("aria-invalid", "true");
  await expect(control).toHaveAccessibleDescription(message);
}

export async function confirmDeletion(page: Page, says: string): Promise<void> {
  await button(page, "Delete").click();
  await expect(page.getByRole("dialog")).toContainText(says);
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
}

/** Runs `race` once, after the page's last check of a write and before the server gets that write. */
export async function beforeNextWrite(page: Page, race: () => Promise<unknown>): Promise<void> {
  let raced = false;
  await page.route("/graphql", async (route) => {
    const { variables } = route.request().postDataJSON() as { variables?: { dryRun?: boolean } };
    if (variables?.dryRun === false && !raced) {
      raced = true;
      await race();
    }
    await route.continue();
  });
}
