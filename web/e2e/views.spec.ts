/** Views of made-up states. The page and its policy are still the server's. */

import { checkAppearance, setColorScheme } from "./support/appearance";
import { expect, test } from "./support/fixtures";
import {
  backup,
  binding,
  cluster,
  condition,
  hoursAgo,
  member,
  mockApi,
} from "./support/mockApi";
import {
  button,
  combobox,
  expectOnce,
  link,
  region,
  section,
  stat,
  tab,
  textbox,
} from "./support/page";
import { scriptSecondsOf } from "./support/processor";
import { mockWorld, scaling, target } from "./support/world";

test("each view has an empty state", async ({ page, open }) => {
  await mockApi(page, {});
  await open("/");
  await checkAppearance(page, "empty-overview");
  const empties = {
    etcd: "No etcd clusters yet",
    Backups: "No backups yet",
    Users: "No users",
    Secrets: "No Secrets",
    Stores: "No backup stores",
    Tenants: "No policies",
    Bindings: "No clusters are bound yet",
    Activity: "No operations",
  };
  for (const [name, text] of Object.entries(empties)) {
    await section(page, name).click();
    await expect(page.getByText(text)).toBeVisible();
  }
});

test("the overview puts the worst first, and agrees with the lists", async ({
  page,
  open,
}) => {
  await mockWorld(page);
  await open("/");
  await expect(
    region(page, "Needs attention").getByRole("listitem"),
  ).toHaveText([
    /^Quorum is lost · cluster shop\/stock.*Restore from stock-1/,
    /^The data is in doubt · cluster shop\/users.*Choose how to go on/,
    /^The cluster cannot be used · binding edge.*Replace the credential/,
    /^Needs someone to act · store main.*Replace the keys/,
    /^The backup failed · backup shop\/by-hand.*Take another/,
    /^The quota is nearly full · cluster shop\/carts.*Raise the quota/,
  ]);
  await expect(
    region(page, "Running operations").getByRole("progressbar"),
  ).toHaveAttribute("aria-valuenow", "80");
  await expect(stat(page, "etcd clusters")).toContainText("3 need attention");
  await checkAppearance(page, "overview");

  await section(page, "etcd").click();
  await combobox(page, "Filter by state").selectOption("Needs attention (3)");
  await expect(page.locator("tbody .pill")).toHaveText([
    "Nearly full",
    "No quorum",
    "Halted",
  ]);
  await link(page, "stock").click();
  await expectOnce(page, "1 of 3 members answers");
  await expect(region(page, "Members").getByRole("button")).toHaveCount(0);
});

test("a binding shows what it lends, and the host's pods", async ({
  page,
  open,
}) => {
  await mockWorld(page);
  await open("/bindings/lender/lending");
  await expect(region(page, "Used of what is lent")).toContainText(
    "10.5 of 12",
  );
  await expect(page.getByRole("row", { name: /web-1/ })).toContainText(
    "Out of capacity",
  );
});

test("a backup that failed is neither restored nor taken as a model", async ({
  page,
  open,
}) => {
  await mockWorld(page);
  await open("/new/restore/shop?backup=by-hand");
  await expect(
    page.getByText("The backup failed, so it holds no data"),
  ).toBeVisible();
  await open("/new/backup/shop/carts");
  await expect(textbox(page, "Bucket")).toHaveValue("");
});

test("a form passes the checks while a section is folded", async ({
  page,
  open,
}) => {
  await mockApi(page, { etcdclusters: [cluster("orders")] });
  await open("/new/schedule/shop/orders");
  const foldedField = page.getByLabel("age public key");
  await expect(foldedField).toBeAttached();
  await expect(foldedField).toBeHidden();
  const restyleField = () =>
    foldedField.evaluate((field) => getComputedStyle(field).borderColor);

  // This starts a transition on the hidden field, as any locator may by chance.
  await restyleField();
  await setColorScheme(page, "dark");
  await restyleField();

  await checkAppearance(page, "folded-form");
});

test("a cluster shows what runs, and only lost quorum leads to a restore", async ({
  page,
  open,
}) => {
  const roles = ["Leader", "Follower", "Follower", "Follower", "Unknown"];
  const restarting = "member lone-0 is restarting";
  await mockApi(page, {
    etcdclusters: [
      cluster("shrinking", {
        phase: "Scaling",
        version: "3.5.29",
        readyReplicas: 4,
        members: roles.map((role, n) =>
          member("shrinking", n, role, {
            replaceAt: role === "Unknown" ? hoursAgo(-0.5) : undefined,
          }),
        ),
      }),
      cluster("lone", {
        phase: "Upgrading",
        version: "3.5.29",
        conditions: [
          condition("Available", false, restarting, "RestartingMember"),
          condition("Progressing", true, restarting, "RestartingMember"),
          condition("BackedUp", false, "no good backup exists", "NoBackup"),
        ],
      }),
      cluster("stock", {
        phase: "Failed",
        survivor: "stock-1",
        conditions: [condition("Available", false, "no quorum", "QuorumLost")],
      }),
    ],
  });
  await open("/");
  await expect(
    region(page, "Needs attention").getByRole("listitem"),
  ).toHaveText([/^Quorum is lost · cluster shop\/stock/]);

  await section(page, "etcd").click();
  await expect(page.getByRole("row", { name: /lone/ })).toContainText(
    "Upgrading",
  );
  await link(page, "shrinking").click();
  await expect(stat(page, "Members")).toHaveText(/4 of 5.*3 wanted/);
  await expect(stat(page, "Version")).toHaveText(/3\.5\.29.*3\.5\.30 wanted/);
  await expect(region(page, "Members")).toContainText(
    /Due for replacement: in \d+ minutes/,
  );

  await section(page, "etcd").click();
  await link(page, "stock").click();
  await link(page, "Restore from stock-1").click();
  await expect(region(page, "From")).toContainText("stock-1");
});

test("a schedule that is not ready says why", async ({ page, open }) => {
  const message = "the EtcdCluster orders does not exist";
  const conditions = [condition("Ready", false, message, "ClusterNotFound")];
  await mockApi(page, {
    etcdbackups: [
      backup(
        "nightly",
        { schedule: "@daily" },
        { phase: "Scheduled", conditions },
      ),
    ],
  });
  await open("/");
  await expect(region(page, "Needs attention")).toContainText(
    "orders does not exist",
  );
  await section(page, "Backups").click();
  await expect(page.getByRole("row", { name: /nightly/ })).toContainText(
    /Cluster not found.*orders does not exist/,
  );
});

test("a policy's backups name their store, and can only be restored from", async ({
  page,
  open,
}) => {
  const inStore = { s3: undefined, storeName: "main" };
  const labels = { "tapestry.io/policy": "standard" };
  await mockApi(page, {
    etcdclusters: [cluster("orders")],
    etcdbackups: [
      backup(
        "nightly",
        { ...inStore, schedule: "@daily" },
        { phase: "Scheduled", scheduleID: "1" },
        labels,
      ),
      backup(
        "nightly-1",
        inStore,
        { phase: "Completed" },
        {
          ...labels,
          "tapestry.io/schedule": "nightly",
          "tapestry.io/schedule-id": "1",
        },
      ),
    ],
  });
  await open("/backups/shop/nightly");
  await expect(region(page, "Details")).toContainText("store://main");
  await expect(page.getByText("belongs to the policy standard")).toBeVisible();
  await expect(button(page, "Run now")).toBeHidden();

  await region(page, "Runs").locator("a[href$='/nightly-1']").click();
  await expect(link(page, "Restore")).toBeVisible();
  await expect(button(page, "Delete")).toBeHidden();
});

test("activity links each kind, and says what changed", async ({
  page,
  open,
}) => {
  const store = { kind: "BackupStore", name: "main" };
  const changes = [
    { pointer: "/spec/s3/path", new: "etcd" },
    { pointer: "/credentials", hidden: true },
  ];
  await mockApi(page, {
    operations: [scaling, { ...scaling, id: "2", target: store, changes }],
  });
  await open("/activity");
  const rows = region(page, "Who did what").getByRole("listitem");
  await expect(rows).toHaveText([
    /^Scale cluster shop\/orders by aliceMembers: 3 → 5The learner/,
    /^Change store main by aliceFolder: none → etcdKeys: replaced/,
  ]);
  await expect(link(rows, "main")).toHaveAttribute("href", "/stores/main");
});

test("a superseded operation names the one that took it over", async ({
  page,
  open,
}) => {
  await mockApi(page, {
    operations: [
      { ...scaling, id: "2", actor: "bob" },
      { ...scaling, state: "Superseded", supersededBy: "2" },
    ],
  });
  await open("/activity");
  await expect(
    page.getByRole("listitem").filter({ hasText: "Superseded" }),
  ).toContainText("Taken over by “Scale cluster” by bob");
});

test("5,000 nodes stay quick", async ({ page, open }) => {
  const nodes = Array.from({ length: 5000 }, (_, n) => ({
    name: `edge-worker-${n}`,
    physicalName: `worker-${n}`,
    ready: true,
    labels: { "topology.kubernetes.io/zone": `zone-${n % 5}` },
    allocatable: { cpu: "8", memory: "32Gi" },
    drivers: [
      {
        name: n % 1000 === 0 ? "rare.csi.example.com" : "disk.csi.example.com",
        nodeID: `disk-${n}`,
        topologyKeys: [],
      },
    ],
  }));
  await mockApi(page, {
    clusterbindings: [binding("edge", { phase: "Ready", nodeCount: 5000 })],
    nodes,
  });
  await open("/bindings/edge");
  const panel = region(page, "Mirrored nodes");
  await expect(panel.getByRole("status")).toHaveText("5,000 nodes");
  await expect(panel.locator("tbody tr")).toHaveCount(50);

  const typed = "worker-4999";
  const seconds = await scriptSecondsOf(page, async () => {
    await panel.getByRole("searchbox").pressSequentially(typed);
    await expect(panel.getByRole("status")).toHaveText("1 of 5,000 nodes");
  });
  expect(seconds / typed.length).toBeLessThan(0.1);

  await panel.getByRole("searchbox").fill("rare.csi");
  await expect(page).toHaveURL(/search=rare.csi/);
  await expect(panel.locator("tbody tr")).toHaveCount(5);
});

test("text from users and clusters stays text", async ({
  page,
  open,
  tapestry,
}) => {
  const markup = `<img src=x class=planted><script>document.title="changed"</script>${"w".repeat(120)}`;
  await mockApi(page, {
    etcdclusters: [
      cluster("orders", {
        conditions: [condition("Degraded", true, markup)],
        members: [
          member("orders", 0, "Leader", { nodeName: markup, message: markup }),
        ],
      }),
    ],
    operations: [{ ...scaling, actor: markup, message: markup }],
    events: [
      {
        id: "1",
        target,
        type: "Warning",
        reason: markup,
        message: markup,
        createdAt: hoursAgo(1),
      },
    ],
  });

  const staysText = async () => {
    await expect(page.getByRole("main")).toContainText(markup);
    await expect(page.locator(".planted, main script")).toHaveCount(0);
  };

  await open("/", await tapestry.token("admin", "<b class=planted>eve</b>"));
  await staysText();
  await link(region(page, "Needs attention"), "shop/orders").click();
  await staysText();
  await checkAppearance(page, "markup");
  for (const name of ["Activity", "YAML"]) {
    await tab(page, name).click();
    await staysText();
  }
  await checkAppearance(page, "yaml");
});
