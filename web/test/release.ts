import { expect, type Locator, type Page } from "@playwright/test";
import type { Cluster } from "./cluster";
import { button, region } from "./fixtures";

export const status = (page: Page): Locator => region(page, "Status");
export const dialog = (page: Page): Locator => page.getByRole("dialog");
/** Returns the editor's part for a batch, counted from 1. */
export const editorOf = (page: Page, batch: number): Locator => page.getByRole("group", { name: `Batch ${batch}` });
export const timeline = (page: Page): Locator => region(page, "Batches").getByRole("listitem");

/** Confirms the open dialog. */
export async function confirm(page: Page, verb: string, reason?: string): Promise<void> {
  if (reason) await dialog(page).getByLabel("Reason").fill(reason);
  await dialog(page).getByRole("button", { name: verb }).click();
}

/** Gives a command that asks first. */
export async function command(page: Page, verb: string, reason?: string): Promise<void> {
  await button(page, verb).click();
  await confirm(page, verb, reason);
}

export async function expectPods(cluster: Cluster, app: string, images: string[]): Promise<void> {
  await expect.poll(() => cluster.podImages(app)).toEqual(images);
}
