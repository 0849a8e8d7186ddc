/** Signing in, and what each role is shown. */

import { checkAppearance } from "./support/appearance";
import { expect, test } from "./support/fixtures";
import { AUDIENCE, CLIENT_ID, startIssuer } from "./support/issuer";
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
  await page.getByRole("menuitem", { name: "Dark" }).click();
  await expect(page.locator("html")).toHaveAttribute(
    "data-mantine-color-scheme",
    "dark",
  );
  await button(page, "Account: alice").click();
  await page.getByRole("menuitem", { name: "Sign out" }).click();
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

test("OIDC signs in with PKCE, renews a token, and checks the state", async ({
  page,
  tapestry,
  expectedErrors,
}) => {
  test.skip(
    Boolean(process.env.CONSOLE_FROM_DISK),
    "Chromium does not let an intercepted page reach an issuer on loopback",
  );
  expectedErrors.push(/401/);
  const issuer = await startIssuer();
  try {
    const { url } = await tapestry.replica({
      TAPESTRY_OIDC_ISSUER: issuer.url,
      TAPESTRY_OIDC_AUDIENCE: AUDIENCE,
      TAPESTRY_OIDC_CLIENT_ID: CLIENT_ID,
      TAPESTRY_ROLE_MAP: "operators=admin",
    });
    const signIn = async () => {
      await button(page, "Continue with single sign-on").click();
      await link(page, "Allow").click();
    };
    await page.goto(`${url}/oidc/callback?code=stale&state=of-another-tab`);
    await expect(page.getByRole("alert")).toContainText(
      "was not started in this tab",
    );
    expect(issuer.grants).toEqual([]);

    issuer.groups = ["guests"];
    await signIn();
    await expect(page.getByText("You have no role")).toBeVisible();
    await button(page, "Sign out").click();

    // The first token has already expired, so the console must renew it.
    issuer.groups = ["operators"];
    issuer.lifetime = -3600;
    issuer.grants = [];
    await page.goto(`${url}/bindings`);
    await signIn();
    await expect(link(page, "Bind a cluster")).toBeVisible();
    await expect(page).toHaveURL(`${url}/bindings`);
    expect(issuer.grants).toEqual(["authorization_code", "refresh_token"]);
  } finally {
    issuer.stop();
  }
});

test("a viewer sees no actions", async ({ page, open, tapestry }) => {
  const namespace = `${tapestry.prefix}-viewed`;
  await tapestry.pausedCluster(namespace, "watched");
  await open("/", await tapestry.token("viewer"));
  const actions = page.getByRole("main").locator("button, a[href^='/new/']");
  for (const name of ["Overview", "Backups", "Bindings", "etcd"]) {
    await section(page, name).click();
    await expect(section(page, name)).toHaveAttribute("aria-current", "page");
    await expect(actions).toHaveCount(0);
  }
  await link(page, "watched").click();
  await tab(page, "Backups").click();
  await expect(page.getByText("No schedules")).toBeVisible();
  await expect(actions).toHaveCount(0);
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
