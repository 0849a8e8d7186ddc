import { expect, test } from "./support/fixtures";
import { button, inspect, link } from "./support/page";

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
  await expect(page.getByRole("heading", { name: "0 clusters" })).toBeVisible();
  await tapestry.pausedCluster(namespace, "while-live");
  await expect(link(page, "while-live")).toBeVisible();

  await replica.kill();
  await expect(page.getByRole("alert")).toContainText("Disconnected");
  await inspect(page, "disconnected");
  await tapestry.pausedCluster(namespace, "while-away");
  await replica.start();
  await expect(link(page, "while-away")).toBeVisible();
  await expect(page.getByRole("alert")).toBeHidden();
});

test("a cursor that has expired makes it list again", async ({
  page,
  open,
  tapestry,
  expectedErrors,
}) => {
  expectedErrors.push(/410/);
  const held = new Promise<() => Promise<void>>((resolve) => {
    void page.route("**/api/v1/changes?*", (route) =>
      resolve(() =>
        route.fulfill({ status: 410, json: { code: "cursor_expired" } }),
      ),
    );
  });
  await open("/clusters");
  const expire = await held;
  await tapestry.pausedCluster(`${tapestry.prefix}-feed`, "missed");
  await expire();
  await expect(link(page, "missed")).toBeVisible();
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
  await inspect(page, "error");
  await page.unrouteAll();
  await expect(page.getByRole("heading", { name: "Overview" })).toBeVisible();
});
