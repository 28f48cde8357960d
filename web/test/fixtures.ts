import { test as base, expect, type Locator, type Page } from "@playwright/test";
import axe from "axe-core";
import { Cluster } from "./cluster";

function isAllowed(url: string): boolean {
  if (url.startsWith("data:")) return true;
  const isLocal = /^(http|ws):\/\/127\.0\.0\.1:/.test(url);
  // A JWT's header and payload both begin with eyJ, and of an issuer's encrypted code only the header does.
  // A token may be in the fragment, which the browser sends to no server.
  const sendsToken = /^[^#]*eyJ[\w-]*\.eyJ/.test(url);
  return isLocal && !sendsToken;
}

/** A test whose page must log no error, ask no other server for anything, and put no token in a URL. */
export const test = base.extend<{ pageErrors: string[]; cluster: Cluster }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern to learn what a fixture needs.
  async cluster({}, provide) {
    const cluster = new Cluster();
    await cluster.create();
    await provide(cluster);
  },
  pageErrors: [
    async ({ page }, use) => {
      const pageErrors: string[] = [];
      function check(url: string): void {
        if (!isAllowed(url)) pageErrors.push(`asked for ${url}`);
      }
      page.on("console", (message) => {
        if (message.type() === "error") pageErrors.push(message.text());
      });
      page.on("pageerror", (error) => pageErrors.push(error.message));
      page.on("request", (request) => check(request.url()));
      page.on("websocket", (socket) => check(socket.url()));
      await use(pageErrors);
      expect(pageErrors).toEqual([]);
    },
    { auto: true },
  ],
});

export const button = (page: Page, name: string): Locator => page.getByRole("button", { name, exact: true });
export const region = (page: Page, name: string): Locator => page.getByRole("region", { name, exact: true });

const screens = [
  ["dark", 375],
  ["light", 1280],
] as const;

/**
 * Checks that the page is accessible and fits the screen, dark at phone width and light on a wide one. If
 * TIDEGATE_SHOTS names a folder, it saves a picture of each there.
 */
export async function inspect(page: Page, name: string): Promise<void> {
  await page.evaluate(axe.source);
  await page.evaluate(() => Promise.all([...document.images].map((image) => image.decode())));
  for (const [colorScheme, width] of screens) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 720 });
    const { violations } = await page.evaluate(() =>
      (window as unknown as { axe: typeof axe }).axe.run({ preload: false, resultTypes: ["violations"] }),
    );
    const found = violations.flatMap(({ id, nodes }) => nodes.map((node) => `${colorScheme} ${id}: ${node.html}`));
    expect(found).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);
    if (process.env.TIDEGATE_SHOTS) {
      const path = `${process.env.TIDEGATE_SHOTS}/${name}-${colorScheme}-${width}.png`;
      await page.screenshot({ path, fullPage: true, caret: "initial" });
    }
  }
}
