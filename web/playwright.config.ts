import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

const onPath = (process.env.PATH ?? "")
  .split(delimiter)
  .map((folder) => join(folder, "chromium"));
const executablePath =
  process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
if (!executablePath)
  throw new Error("chromium is not on PATH; install it, or set CHROMIUM");

export default defineConfig({
  testDir: "e2e",
  // Each worker starts a server of its own. One waits for etcd while the other runs the rest.
  workers: 2,
  forbidOnly: true,
  reporter: "list",
  timeout: 90_000,
  expect: { timeout: 15_000 },
  use: {
    viewport: { width: 1280, height: 800 },
    locale: "en-GB",
    timezoneId: "UTC",
    contextOptions: { reducedMotion: "reduce" },
    actionTimeout: 15_000,
    launchOptions: {
      executablePath,
      args: ["--disable-gpu", "--disable-quic"],
    },
  },
});
