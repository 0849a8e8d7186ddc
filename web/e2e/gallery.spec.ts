/**
 * Every screen and dialog, empty, busy and failing. Each must pass axe in both
 * themes and fit a phone. With SCREENSHOTS set, they can be looked at.
 */

import type { Page } from "@playwright/test";
import { checkAppearance } from "./support/appearance";
import { expect, test } from "./support/fixtures";
import { cluster, mockApi } from "./support/mockApi";
import { dialog } from "./support/page";
import { mockWorld } from "./support/world";

const LISTS = [
  "/",
  "/clusters",
  "/backups",
  "/users",
  "/secrets",
  "/bindings",
  "/stores",
  "/tenants",
  "/activity",
];

const ORDERS = "/clusters/shop/orders";
const CLUSTER_TABS = [
  "connect",
  "diagnostics",
  "logs",
  "users",
  "backups",
  "recovery",
  "activity",
].map((tab) => `${ORDERS}/${tab}`);

const dialogsOf = (path: string, names: string[]) =>
  names.map((name) => `${path}?do=${name}`);

const BUSY = {
  lists: [
    ...LISTS,
    "/activity/audit",
    "/activity/events",
    "/backups?cluster=shop/orders",
  ],
  clusters: [
    ORDERS,
    ...CLUSTER_TABS,
    `${ORDERS}/yaml`,
    "/clusters/shop/stock",
    "/clusters/shop/stock/recovery",
    "/clusters/shop/users",
  ],
  others: [
    "/backups/shop/nightly",
    "/backups/shop/nightly-1",
    "/backups/shop/by-hand",
    "/restores/shop/rewind",
    "/users/shop/carts",
    "/secrets/shop/keys",
    "/bindings/edge",
    "/bindings/lender/lending",
    "/stores/main",
    "/stores/main/contents",
    "/policies/standard",
    "/tenants/shop",
  ],
  forms: [
    "/new/backup",
    "/new/schedule/shop/orders",
    "/new/user/shop/orders",
    "/new/user/shop/carts",
    "/new/secret",
    "/new/store",
    "/new/policy",
    "/new/restore",
    "/new/restore/shop?backup=by-hand",
    "/new/restore/shop?source=location",
    "/new/restore/shop?claim=orders-7&cluster=orders&undo=rewind",
  ],
  "a cluster's dialogs": [
    ...dialogsOf(ORDERS, [
      "upgrade",
      "settings",
      "pause",
      "resume",
      "defragment",
      "restart",
      "rotate-ca",
      "discard&on=orders-7",
      "yaml",
      "delete",
    ]),
    "/clusters/shop/users?do=accept",
    "/clusters/shop/stock?do=replace&on=stock-0",
  ],
  "other dialogs": [
    ...dialogsOf("/backups/shop/nightly", ["edit", "suspend", "resume"]),
    "/backups/shop/nightly-1?do=delete",
    "/restores/shop/waits?do=cancel",
    "/users/shop/carts?do=edit",
    "/secrets/shop/keys?do=replace",
    ...dialogsOf("/bindings/edge", ["settings", "credential"]),
    ...dialogsOf("/stores/main", ["edit", "keys"]),
    "/policies/standard?do=edit",
  ],
};

/** The panels that read for themselves, and so can fail alone. */
const FAILING = [
  "/secrets",
  "/tenants",
  "/tenants/shop",
  "/activity",
  "/bindings/edge",
  "/bindings/lender/lending",
  "/stores/main/contents",
  `${ORDERS}/diagnostics`,
  `${ORDERS}/logs`,
];

const OWN_READS =
  /\/api\/v1\/(.*\/(secrets|usage|nodes|pods|objects|diagnostics|logs)\b|operations\?(?!.*state=))/;

async function visitAll(
  page: Page,
  open: (path: string) => Promise<void>,
  state: string,
  paths: string[],
) {
  test.setTimeout(240_000);
  for (const path of paths) {
    await open(path);
    await expect(
      path.includes("?do=")
        ? dialog(page)
        : page.getByRole("heading", { level: 1 }),
    ).toBeVisible();
    await checkAppearance(page, `${state}${path.replace(/\W+/g, "-")}`);
  }
}

test("empty screens @full", async ({ page, open }) => {
  await mockApi(page, {});
  await visitAll(page, open, "empty", LISTS);
  await mockApi(page, {
    etcdclusters: [
      cluster("orders", {
        phase: "Creating",
        clusterID: undefined,
        members: [],
      }),
    ],
  });
  await visitAll(page, open, "empty", CLUSTER_TABS);
});

for (const [group, paths] of Object.entries(BUSY)) {
  test(`busy screens: ${group} @full`, async ({ page, open }) => {
    await mockWorld(page);
    await visitAll(page, open, "busy", paths);
  });
}

test("failing screens @full", async ({ page, open, expectedErrors }) => {
  expectedErrors.push(/503/);
  await mockWorld(page);
  await page.route(OWN_READS, (route) =>
    route.fulfill({
      status: 503,
      json: { detail: "the database cannot be reached" },
    }),
  );
  await visitAll(page, open, "failing", FAILING);
});
