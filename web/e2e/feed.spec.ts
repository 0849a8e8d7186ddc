/** How the console follows the change feed, and recovers when it is cut off. */

import type { Route } from "@playwright/test";
import { checkAppearance } from "./support/appearance";
import { expect, test } from "./support/fixtures";
import { button, link } from "./support/page";

test("a view follows the feed, says when it is cut off, and catches up", async ({
  page,
  tapestry,
  expectedErrors,
}) => {
  expectedErrors.push(/net::ERR_/);
  const namespace = `${tapestry.prefix}-feed`;
  const replica = await tapestry.replica();
  await page.goto(
    `${replica.url}/clusters?search=${namespace}#token=${tapestry.admin}`,
  );
  // Earlier tests may have left clusters, which the search hides.
  const noneShown = /^0 (of \d+ )?clusters?$/;
  await expect(page.getByRole("heading", { name: noneShown })).toBeVisible();
  await tapestry.pausedCluster(namespace, "while-live");
  await expect(link(page, "while-live")).toBeVisible();

  await replica.kill();
  await expect(page.getByRole("alert")).toContainText("Disconnected");
  await checkAppearance(page, "disconnected");
  await tapestry.pausedCluster(namespace, "while-away");
  await replica.start();
  await expect(link(page, "while-away")).toBeVisible();
  await expect(page.getByRole("alert")).toBeHidden();
});

test("a panel that was opened during an outage catches up", async ({
  page,
  open,
  expectedErrors,
}) => {
  expectedErrors.push(/503/);
  await open("/");

  await page.route("**/api/v1/namespaces", (route) =>
    route.fulfill({ status: 503, json: {} }),
  );
  await link(page, "Tenants").click();
  await expect(page.getByRole("alert")).toContainText(
    "This could not be loaded",
  );
  await page.unrouteAll();
  await expect(page.getByRole("alert")).toBeHidden();
});

test("a cursor that has expired makes it list again", async ({
  page,
  open,
  tapestry,
  expectedErrors,
}) => {
  expectedErrors.push(/410/);
  const firstPoll = new Promise<Route>((resolve) => {
    void page.route("**/api/v1/changes?*", (route) => resolve(route));
  });
  await open("/clusters");
  const heldPoll = await firstPoll;
  await tapestry.pausedCluster(`${tapestry.prefix}-feed`, "missed");
  await heldPoll.fulfill({ status: 410, json: { code: "cursor_expired" } });
  await expect(link(page, "missed")).toBeVisible();
});

test("a long-poll that is refused with 429 is tried again", async ({
  page,
  tapestry,
  expectedErrors,
}) => {
  expectedErrors.push(/429/);
  await page.route(
    "**/api/v1/changes?*",
    (route) =>
      route.fulfill({
        status: 429,
        headers: { "Retry-After": "2" },
        json: { code: "overloaded" },
      }),
    { times: 1 },
  );
  await page.goto(`${tapestry.url}/clusters#token=${tapestry.admin}`);
  await expect(page.getByRole("alert")).toContainText("Disconnected");
  await tapestry.pausedCluster(`${tapestry.prefix}-feed`, "delayed");
  await expect(link(page, "delayed")).toBeVisible();
  await expect(page.getByRole("alert")).toBeHidden();
});

test("a first load that fails says why, and can be tried again", async ({
  page,
  tapestry,
  expectedErrors,
}) => {
  expectedErrors.push(/503/);
  await page.route("**/api/v1/etcdclusters?*", (route) =>
    route.fulfill({
      status: 503,
      json: { detail: "the database cannot be reached" },
    }),
  );
  await page.goto(`${tapestry.url}/#token=${tapestry.admin}`);
  await expect(page.getByRole("alert")).toContainText(
    "The database cannot be reached.",
  );
  await expect(button(page, "Try again")).toBeVisible();
  await checkAppearance(page, "error");
  await page.unrouteAll();
  await expect(page.getByRole("heading", { name: "Overview" })).toBeVisible();
});
