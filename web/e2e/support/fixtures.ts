/**
 * The `test` that every spec uses: it has a Tapestry for each worker, and fails
 * on unexpected errors in the browser's console.
 */

import { existsSync } from "node:fs";
import {
  type BrowserContext,
  test as base,
  expect,
  type Page,
} from "@playwright/test";
import { Installation } from "./installation";
import { WEB } from "./server";

/** For a binary that was built with no console, and so sends no policy. */
const STAND_IN_POLICY =
  "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'";

/**
 * Answers with web/dist in place of the files in the binary, under the server's
 * own headers.
 */
async function serveFromDisk(context: BrowserContext) {
  await context.route(
    ({ pathname }) => !/^\/(api\/|sign-in\.json$)/.test(pathname),
    async (route) => {
      const url = new URL(route.request().url());
      const asset = `${WEB}/dist${url.pathname}`;
      if (url.pathname.startsWith("/assets/") && existsSync(asset)) {
        return route.fulfill({ path: asset });
      }

      const response = await fetch(url.origin);
      const policy =
        response.headers.get("content-security-policy") ?? STAND_IN_POLICY;

      return route.fulfill({
        path: `${WEB}/dist/index.html`,
        headers: { "content-security-policy": policy },
      });
    },
  );
}

interface Fixtures {
  /**
   * A test fails on any error in the browser's console that matches none of
   * these. It adds those that it means to cause.
   */
  expectedErrors: RegExp[];
  /**
   * Opens a view through the link that signs in; by default, as an
   * administrator.
   */
  open: (path: string, token?: string) => Promise<void>;
  /** Opens a view in a second browser, as another administrator. */
  openAsBob: (path: string) => Promise<Page>;
}

async function openLive(page: Page, url: string, token: string) {
  await page.goto(`${url}#token=${token}`);
  await expect(page.getByRole("status", { name: "Connection" })).toHaveText(
    "Live",
  );
}

export const test = base.extend<Fixtures, { tapestry: Installation }>({
  tapestry: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's dependencies from this pattern
    async ({}, use) => {
      const tapestry = new Installation();
      try {
        await tapestry.start();
        await use(tapestry);
      } finally {
        await tapestry.remove();
      }
    },
    { scope: "worker", timeout: 120_000 },
  ],
  expectedErrors: [
    async ({ context }, use) => {
      if (process.env.CONSOLE_FROM_DISK) await serveFromDisk(context);
      const expected: RegExp[] = [];
      const errors: string[] = [];
      context.on("console", (message) => {
        if (message.type() === "error") {
          errors.push(`${message.text()} ${message.location().url}`);
        }
      });
      context.on("weberror", (error) =>
        errors.push(String(error.error().stack)),
      );

      await use(expected);

      const isExpected = (error: string) =>
        expected.some((pattern) => pattern.test(error));
      expect(errors.filter((error) => !isExpected(error))).toEqual([]);
    },
    { auto: true },
  ],
  open: async ({ page, tapestry }, use) => {
    await use((path, token = tapestry.admin) =>
      openLive(page, tapestry.url + path, token),
    );
  },
  openAsBob: async ({ browser, tapestry }, use) => {
    const context = await browser.newContext();
    if (process.env.CONSOLE_FROM_DISK) await serveFromDisk(context);
    await use(async (path) => {
      const page = await context.newPage();
      await openLive(
        page,
        tapestry.url + path,
        await tapestry.token("admin", "bob"),
      );
      return page;
    });
    await context.close();
  },
});

export { expect };
