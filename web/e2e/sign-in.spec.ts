/** Signing in through OIDC, against a real provider. */

import type { Page } from "@playwright/test";
import { test as base, expect } from "./support/fixtures";
import { CLIENT_ID, Issuer } from "./support/issuer";
import {
  button,
  link,
  namespaceField,
  region,
  section,
  textbox,
} from "./support/page";
import { freePort } from "./support/server";

const SCOPES = "profile groups offline_access";

type Start = (
  options?: ConstructorParameters<typeof Issuer>[0],
) => Promise<{ issuer: Issuer; url: string }>;

const test = base.extend<{ start: Start }>({
  start: async ({ tapestry, expectedErrors }, use) => {
    expectedErrors.push(/401/);
    const stops: (() => unknown)[] = [];
    await use(async (options = {}) => {
      const issuer = new Issuer(options);
      await issuer.listen();
      stops.push(issuer.stop);
      const address = `127.0.0.1:${await freePort()}`;
      issuer.register(`http://${address}`);
      const server = await tapestry.replica({
        TAPESTRY_LISTEN: address,
        TAPESTRY_OIDC_ISSUER: issuer.url,
        TAPESTRY_OIDC_CLIENT_ID: CLIENT_ID,
        TAPESTRY_OIDC_CLIENT_SECRET: options.clientSecret,
        TAPESTRY_OIDC_SCOPES: SCOPES,
        TAPESTRY_ROLE_MAP: "operators=admin,readers=viewer",
      });
      stops.push(() => server.kill());
      return { issuer, url: server.url };
    });
    for (const stop of stops) await stop();
  },
});

const connection = (page: Page) =>
  page.getByRole("status", { name: "Connection" });

async function signIn(page: Page, login: string) {
  await button(page, "Continue with single sign-on").click();
  await textbox(page, "Login").fill(login);
  await button(page, "Go on").click();
}

async function signOut(page: Page, name: string) {
  await button(page, `Account: ${name}`).click();
  await button(page, "Sign out").click();
}

/** Makes the page ask the API again and again, until its token has expired and `sign` shows. */
async function keepAsking(page: Page, sign: () => Promise<unknown>) {
  await expect(async () => {
    await page.evaluate(() => dispatchEvent(new Event("online")));
    await sign();
  }).toPass({ timeout: 30_000, intervals: [1000] });
}

const AT_ONCE = { timeout: 100 };

test("a person signs in, goes back, is named, and changes accounts", async ({
  page,
  start,
  tapestry,
}) => {
  const { issuer, url } = await start();
  await page.goto(`${url}/oidc/callback?code=stale&state=of-another-tab`);
  await expect(page.getByRole("alert")).toContainText(
    "was not started in this tab",
  );

  await page.goto(`${url}/new/secret`);
  await signIn(page, "carol");
  await expect(page).toHaveURL(`${url}/new/secret`);
  expect(issuer.askedScopes).toEqual([`openid ${SCOPES}`]);

  // Back leads through the issuer's page to the one that was left for it.
  await page.goBack();
  await page.goBack();
  await expect(connection(page)).toHaveText("Live");
  await page.goto(`${url}/oidc/callback?code=used&state=used`);
  await expect(button(page, "Account: Carol Müller")).toBeVisible();

  await page.goto(`${url}/new/secret?name=by-carol`);
  await namespaceField(page).fill(`${tapestry.prefix}-people`);
  await button(page, "age key").click();
  await textbox(page, "Value 1").fill("a value");
  await button(page, "Create Secret").click();
  await expect(region(page, "Operations")).toContainText("by Carol Müller");

  await signOut(page, "Carol Müller");
  await button(page, "End my session").click();
  expect(issuer.revokedTokens).toBeGreaterThan(0);
  await signIn(page, "guest");
  await expect(page.getByText("You are signed in as A Guest")).toBeVisible();
});

test("a renewal brings a changed role, and drops what the old one showed", async ({
  page,
  start,
  tapestry,
}) => {
  const { issuer, url } = await start();
  await tapestry.pausedCluster(`${tapestry.prefix}-roles`, "seen");
  await page.goto(`${url}/clusters?search=roles`);
  await signIn(page, "carol");
  await expect(link(page, "Create cluster")).toBeVisible();

  issuer.people.set("carol", { name: "Carol", groups: ["readers"] });
  await keepAsking(page, () =>
    expect(link(page, "Create cluster")).toBeHidden(AT_ONCE),
  );
  await expect(link(page, "seen")).toBeVisible();
  expect(issuer.grants.slice(0, 2)).toEqual([
    "authorization_code",
    "refresh_token",
  ]);

  issuer.people.set("carol", { name: "Carol", groups: [] });
  await keepAsking(page, () =>
    expect(page.getByText("You have no role")).toBeVisible(AT_ONCE),
  );
  await expect(link(page, "seen")).toBeHidden();
});

test("a form outlasts an issuer that fails or hangs, and the page says that it is cut off", async ({
  page,
  start,
  expectedErrors,
}) => {
  expectedErrors.push(/503/, /net::ERR_/);
  const { issuer, url } = await start();
  await page.goto(`${url}/new/cluster`);
  await signIn(page, "carol");
  await textbox(page, "Name").fill("half-typed");

  for (const health of ["fails", "hangs"] as const) {
    issuer.health = health;
    await keepAsking(page, () =>
      expect(connection(page)).toHaveText("Disconnected", { timeout: 2000 }),
    );
    await expect(page.getByRole("alert")).toContainText(
      "The identity provider does not answer",
    );
    issuer.health = "well";
    await keepAsking(page, () =>
      expect(connection(page)).toHaveText("Live", { timeout: 2000 }),
    );
    await expect(textbox(page, "Name")).toHaveValue("half-typed");
  }
});

test("a client secret stays on the server, and a sign-in that hangs ends", async ({
  page,
  start,
  expectedErrors,
}) => {
  expectedErrors.push(/503/);
  const clientSecret = "known-to-the-server-alone";
  const { issuer, url } = await start({ clientSecret, endsSessions: false });
  const settings = await page.request.get(`${url}/sign-in.json`);
  expect(await settings.text()).not.toContain(clientSecret);

  issuer.health = "hangs";
  await page.goto(url);
  await signIn(page, "carol");
  await expect(page.getByRole("alert")).toContainText(
    "The identity provider does not answer",
  );

  // The issuer still knows her, and asks nothing.
  issuer.health = "well";
  await button(page, "Continue with single sign-on").click();
  await expect(link(page, "Create cluster")).toBeVisible();

  // It cannot end its session, so it is asked for a new login.
  await signOut(page, "Carol Müller");
  await signIn(page, "dave");
  await section(page, "etcd").click();
  await expect(button(page, "Account: Dave")).toBeVisible();
});
