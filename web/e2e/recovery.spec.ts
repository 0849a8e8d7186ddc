/** Going back in time, with real etcd, a real recorder and a real bucket. */

import type { Page } from "@playwright/test";
import type { Backup, Cluster, Restore } from "../src/api/types";
import { checkAppearance } from "./support/appearance";
import { recordableVersion, runningCluster, valueIn } from "./support/etcd";
import { expect, test } from "./support/fixtures";
import { S3_KEYS } from "./support/installation";
import { freezeFeed } from "./support/network";
import {
  button,
  combobox,
  confirm,
  confirmNameField,
  dialog,
  input,
  link,
  phase,
  region,
  SLOW,
  tab,
  textbox,
} from "./support/page";
import { run } from "./support/shell";

/** A whole second that lies between the writes before this call and those after it. */
async function secondBetweenWrites(): Promise<string> {
  const second = Math.ceil(Date.now() / 1000 + 0.5) * 1000;
  await expect.poll(() => Date.now()).toBeGreaterThan(second + 1000);
  return new Date(second).toISOString().replace(/(:00)?\.000Z$/, "");
}

async function submitRestore(page: Page, label: string, clusterName?: string) {
  if (clusterName) await confirmNameField(page).fill(clusterName);
  await button(page, label).click();
  await expect(page).toHaveURL(/\/restores\//);
}

test("keys are put back from a moment, and a Replace that cannot be cancelled is undone", async ({
  page,
  open,
  tapestry,
  expectedErrors,
}) => {
  test.setTimeout(420_000);
  expectedErrors.push(/409/);
  const namespace = `${tapestry.prefix}-past`;
  const { etcdctl, valueAt } = await runningCluster(
    tapestry,
    namespace,
    "orders",
  );
  await tapestry.idleSchedule(namespace, "log", {
    clusterName: "orders",
    continuous: { flushInterval: "1s" },
  });
  await open(`/clusters/${namespace}/orders/recovery`);
  await expect(region(page, "Timeline")).toContainText(
    /Every second from .* until now/,
    SLOW,
  );

  await etcdctl("put", "/carts/1", "one");
  await etcdctl("put", "/carts/2", "two");
  const moment = await secondBetweenWrites();
  await etcdctl("del", "/carts/1");
  await etcdctl("put", "/carts/2", "spoilt");
  await etcdctl("put", "/stock/1", "later");

  await test.step("preview a Merge, and make it", async () => {
    await page.getByLabel("Go back to").fill(moment);
    await checkAppearance(page, "recovery");
    await link(page, "Put some keys back").click();
    await textbox(page, "Prefixes").fill("/carts/");
    await button(page, "Preview").click();
    const preview = page.getByRole("status", { name: "Preview" });
    await expect(preview).toContainText(
      /would be put back1.*would be overwritten1/,
      SLOW,
    );
    expect(await valueAt("/carts/2")).toBe("spoilt");
    await checkAppearance(page, "merge");

    await submitRestore(page, "Put the keys back", "orders");
    await expect(phase(page)).toHaveText("Completed", SLOW);
    const values = await Promise.all(
      ["/carts/1", "/carts/2", "/stock/1"].map(valueAt),
    );
    expect(values).toEqual(["one", "two", "later"]);
  });

  await test.step("confirm a cancel just after the switch", async () => {
    const path = `/namespaces/${namespace}/etcdrestores/rewind`;
    const clusterPath = `/namespaces/${namespace}/etcdclusters/orders`;
    await tapestry.done("PATCH", clusterPath, { spec: { paused: true } });
    const target = { time: new Date(`${moment}Z`).toISOString() };
    await tapestry.call("PUT", path, {
      spec: {
        clusterName: "orders",
        restoreType: "Replace",
        backupName: "log",
        target,
      },
    });
    const thawFeed = await freezeFeed(page);
    await open(`/restores/${namespace}/rewind?do=cancel`);

    await tapestry.call("PATCH", clusterPath, { spec: { paused: false } });
    const switched = async () =>
      (await tapestry.read<Restore>(path)).status?.restoredCluster;
    await expect.poll(switched, SLOW).toBe("orders");
    await button(dialog(page), "Cancel restore").click();
    await expect(dialog(page).getByRole("alert")).toContainText("too late");

    thawFeed();
    await expect(dialog(page)).toContainText("Too late to cancel");
    await expect(link(dialog(page), "Undo")).toBeVisible(SLOW);
    await expect.poll(() => valueAt("/stock/1"), SLOW).toBe("");
  });

  await test.step("undo it", async () => {
    await link(dialog(page), "Undo").click();
    await expect(
      page.getByRole("heading", { name: "Undo rewind" }),
    ).toBeVisible();
    await expect(
      page.getByText(
        /back to the last write before that restore switched, between/,
      ),
    ).toBeVisible();
    await submitRestore(page, "Undo the restore", "orders");
    await expect(phase(page)).toHaveText("Completed", SLOW);
    await expect.poll(() => valueAt("/stock/1")).toBe("later");

    await open(`/restores/${namespace}/rewind`);
    await expect(page.getByText("It was undone by")).toBeVisible();
    await expect(link(page, "Undo")).toBeHidden();
    await link(page, "Open cluster").click();
    await tab(page, "Recovery").click();
    const volumes = region(page, "Volumes that can be restored");
    await expect(volumes.getByRole("link", { name: /^Restore/ })).toHaveCount(
      2,
    );
    await volumes
      .getByRole("button", { name: /^Discard/ })
      .first()
      .click();
    await confirmNameField(page).fill("orders");
    await confirm(page, "Discard volume");
    await expect(volumes.getByRole("listitem")).toHaveCount(1, SLOW);
  });
});

test("a deleted cluster comes back from a store's listing, a location and its volume @full", async ({
  page,
  open,
  tapestry,
}) => {
  test.setTimeout(420_000);
  const namespace = `${tapestry.prefix}-gone`;
  const store = `${tapestry.prefix}-gone`;
  const spec = { storage: { size: "2Gi" }, deletionPolicy: "Retain" };
  const { path, etcdctl } = await runningCluster(
    tapestry,
    namespace,
    "orders",
    spec,
  );
  await etcdctl("put", "state", "saved");
  await tapestry.done("PUT", `/backupstores/${store}`, {
    spec: { ...tapestry.bucket(), allowedNamespaces: [namespace] },
    credentials: S3_KEYS,
  });
  const backupPath = `/namespaces/${namespace}/etcdbackups/last`;
  await tapestry.done("PUT", backupPath, {
    spec: { clusterName: "orders", storeName: store },
  });
  const object =
    (await tapestry.read<Backup>(backupPath)).status?.location?.object ?? "";

  const logPath = `/namespaces/${namespace}/etcdbackups/log`;
  await tapestry.done("PUT", logPath, {
    spec: {
      clusterName: "orders",
      storeName: store,
      schedule: "@yearly",
      continuous: { flushInterval: "1s" },
    },
  });
  await etcdctl("put", "last", "write");
  const lastRecorded = async () =>
    (await tapestry.read<Backup>(logPath)).status?.windows?.at(-1)
      ?.lastRevision;
  await expect.poll(lastRecorded, SLOW).toBe(3);

  await open(
    `/clusters/${namespace}/orders?do=delete`,
    await tapestry.token(`${namespace}:editor`),
  );
  const claim =
    /its name: (\S+)\./.exec(await dialog(page).innerText())?.[1] ?? "";
  await tapestry.done("DELETE", path);

  async function restoreAs(name: string) {
    await textbox(page, "Name of the new cluster").fill(name);
    await combobox(page, "Members").selectOption("1");
    await submitRestore(page, "Restore");
    await expect(phase(page)).toHaveText("Completed", SLOW);
    await expect.poll(() => valueIn(namespace, name, "state")).toBe("saved");
  }

  async function chooseSource(name: string) {
    await link(
      page.getByRole("navigation", { name: "Main" }),
      "Backups",
    ).click();
    await link(page, "Restore from elsewhere").click();
    await link(page, name).click();
  }

  await page.goto(`${tapestry.url}/new/restore/${namespace}?backup=last`);
  await expect(combobox(page, "Members")).toHaveValue("1");
  await expect(textbox(page, "Volume size")).toHaveValue("2Gi");

  await chooseSource(`What the store ${store} holds`);
  await checkAppearance(page, "store-contents");
  await page
    .getByRole("link", { name: /^Restore orders: The snapshot/ })
    .first()
    .click();
  await restoreAs("from-listing");

  await chooseSource(`What the store ${store} holds`);
  await page
    .getByRole("link", { name: /^Restore orders: Every second/ })
    .click();
  await restoreAs("from-log");
  expect(await valueIn(namespace, "from-log", "last")).toBe("write");

  await chooseSource("An object in a bucket, or on a volume");
  await textbox(page, "Bucket").fill(tapestry.prefix);
  await textbox(page, "Endpoint").fill(tapestry.bucket().s3.endpoint);
  await textbox(page, "Access key ID").fill(S3_KEYS.AWS_ACCESS_KEY_ID);
  await page
    .getByLabel("Secret access key")
    .fill(S3_KEYS.AWS_SECRET_ACCESS_KEY);
  await input(page, "Object").fill(object);
  await textbox(page, "Name of the new cluster").fill("from-location");
  await button(page, "Preview").click();
  await expect(page.getByRole("status", { name: "Preview" })).toContainText(
    "The data is sound",
    SLOW,
  );
  await restoreAs("from-location");

  await chooseSource("A member's volume, by its name");
  await textbox(page, "Volume").fill(claim);
  await textbox(page, "etcd version").fill(recordableVersion());
  await restoreAs("from-volume");
});

test("lost quorum leads to a restore from the survivor @full", async ({
  page,
  open,
  tapestry,
}) => {
  test.setTimeout(420_000);
  const namespace = `${tapestry.prefix}-quorum`;
  const { path, etcdctl, valueAt } = await runningCluster(
    tapestry,
    namespace,
    "orders",
    { size: 3 },
  );
  await etcdctl("put", "state", "survives");
  const [kept, ...lost] =
    (await tapestry.read<Cluster>(path)).status?.members ?? [];
  const objects = lost.flatMap(({ podName, claimName }) => [
    `pvc/${claimName}`,
    `pod/${podName}`,
  ]);
  await run("kubectl", ["-n", namespace, "delete", "--wait=false", ...objects]);

  await open("/");
  const concern = region(page, "Needs attention")
    .getByRole("listitem")
    .filter({ hasText: `${namespace}/orders` });
  await expect(concern.first()).toContainText("Quorum is lost", SLOW);
  await concern
    .getByRole("link", { name: `Restore from ${kept?.claimName}` })
    .click();
  await expect(
    page.getByText("First make sure that the other members cannot return"),
  ).toBeVisible();
  await checkAppearance(page, "survivor");
  await submitRestore(page, "Replace the data", "orders");
  await expect(phase(page)).toHaveText("Completed", SLOW);
  await expect.poll(() => valueAt("state")).toBe("survives");
});
