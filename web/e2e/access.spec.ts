/** Signing in with a token, and what each role is shown. */

import { checkAppearance } from "./support/appearance";
import { expect, test } from "./support/fixtures";

import { button, link, section, tab } from "./support/page";

test("a link signs in, under a strict policy, and leaves no token in the URL", async ({
  page,
  tapestry,
}) => {
  const response = await page.goto(`${tapestry.url}/#token=${tapestry.admin}`);
  expect(response?.headers()["content-security-policy"]).toContain(
    "default-src 'none'; script-src 'self'; style-src 'self';",
  );
  await expect(page).toHaveURL(`${tapestry.url}/`);
  await page.reload();
  await button(page, "Account: alice").click();
  await button(page, "Dark").click();
  await expect(page.locator("html")).toHaveAttribute(
    "data-mantine-color-scheme",
    "dark",
  );
  await button(page, "Sign out").click();
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
  const storage = await page.evaluate(() =>
    JSON.stringify([sessionStorage, localStorage]),
  );
  expect(storage).not.toContain(tapestry.admin);
});

test("a wrong token is refused, and a good one opens the view that was asked for", async ({
  page,
  tapestry,
  expectedErrors,
}) => {
  expectedErrors.push(/401/);
  await page.goto(`${tapestry.url}/activity`);
  await page.getByLabel("Token").fill("not.a.token");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("You are not signed in");
  await checkAppearance(page, "sign-in");
  await page.getByLabel("Token").fill(tapestry.admin);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: "Activity" })).toBeVisible();
});

test("a link with a bad token leaves the session as it is", async ({
  page,
  open,
  tapestry,
  expectedErrors,
}) => {
  expectedErrors.push(/401/);
  await open("/");
  for (const token of ["nonsense", "not.a.token"]) {
    await page.goto(`${tapestry.url}/clusters#token=${token}`);
    await expect(page.getByRole("alert")).toContainText(
      "You are still signed in as before",
    );
    await expect(button(page, "Account: alice")).toBeVisible();
    await button(page, "Dismiss").click();
  }
});

test("a viewer sees no actions", async ({ page, open, tapestry }) => {
  const namespace = `${tapestry.prefix}-viewed`;
  await tapestry.pausedCluster(namespace, "watched");
  await open("/", await tapestry.token("viewer"));
  const actions = page
    .getByRole("main")
    .locator("button, a[href^='/new/'], a[href*='?do=']")
    .filter({ hasNotText: /^(Previous|Next)$/ });
  for (const name of [
    "Overview",
    "Backups",
    "Users",
    "Secrets",
    "Bindings",
    "Stores",
    "Tenants",
    "etcd",
  ]) {
    await section(page, name).click();
    await expect(section(page, name)).toHaveAttribute("aria-current", "page");
    await expect(actions).toHaveCount(0);
  }
  await link(page, "watched").click();
  await tab(page, "Backups").click();
  await expect(page.getByText("No schedules")).toBeVisible();
  await expect(actions).toHaveCount(0);
  await page.goto(`${tapestry.url}/clusters/${namespace}/watched?do=delete`);
  await expect(page.getByRole("heading", { name: "watched" })).toBeVisible();
  await expect(page.getByRole("dialog")).toHaveCount(0);
  await page.goto(`${tapestry.url}/new/cluster`);
  await expect(page.getByText("Your role does not allow this")).toBeVisible();
});

test("a tenant sees and edits only its own namespace", async ({
  page,
  open,
  tapestry,
}) => {
  const own = `${tapestry.prefix}-own`;
  const other = `${tapestry.prefix}-other`;
  await tapestry.pausedCluster(own, "mine");
  await tapestry.pausedCluster(other, "theirs");
  await open("/clusters", await tapestry.token(`${own}:editor`));
  await expect(page.getByRole("table").getByRole("link")).toHaveText(["mine"]);
  await link(page, "Create cluster").click();
  await expect(
    page.getByRole("combobox", { name: "Namespace" }).getByRole("option"),
  ).toHaveText([own]);
  await section(page, "Bindings").click();
  await expect(page.getByText("Only on the host cluster")).toBeVisible();
  await expect(link(page, "Bind a cluster")).toBeHidden();
  await page.goto(`${tapestry.url}/clusters/${other}/theirs`);
  await expect(
    page.getByText(`There is no cluster ${other}/theirs`),
  ).toBeVisible();
});
