import { defineConfig } from "@playwright/test";

// A shorter wait makes a test that is being written fail sooner.
const waitMs = 1000 * Number(process.env.TIDEGATE_WAIT_SECONDS ?? 60);

// The Go tests in test/web start the servers, and then run these.
export default defineConfig({
  testDir: "test",
  timeout: 180_000,
  expect: { timeout: waitMs },
  workers: 1,
  reporter: "list",
  use: {
    baseURL: process.env.TIDEGATE_URL,
    actionTimeout: waitMs,
    launchOptions: {
      executablePath: process.env.TIDEGATE_CHROMIUM || undefined,
      args: ["--disable-background-networking", "--disable-component-update", "--disable-sync"],
    },
  },
});
