/** The one way of writing, with a second person at work and with a bad line. */

import type { Page } from "@playwright/test";
import type { Backup, Binding, Cluster, Schemas } from "../src/api/types";
import { checkAppearance } from "./support/appearance";
import { expect, test } from "./support/fixtures";
import {
  beforeNextWrite,
  freezeFeed,
  hangNextReply,
  loseReplies,
  recordWrites,
} from "./support/network";
import {
  button,
  checkbox,
  chooseFromMenu,
  combobox,
  confirm,
  confirmNameField,
  dialog,
  namespaceField,
  region,
  tab,
  textbox,
} from "./support/page";

const KEEP = "Keep the volumes when the cluster is deleted";

const review = (page: Page) => dialog(page).getByRole("alert");
const acceptChange = (page: Page) =>
  button(page, "I have seen the change").click();

test("Delete changes its promise when another person changes the policy", async ({
  page,
  open,
  openAsBob,
  tapestry,
}) => {
  const namespace = `${tapestry.prefix}-writes`;
  await tapestry.pausedCluster(namespace, "kept", { deletionPolicy: "Retain" });
  await open(`/clusters/${namespace}/kept?do=delete`);
  await expect(dialog(page)).toContainText("The volumes are kept");
  await confirmNameField(page).fill("kept");

  const bob = await openAsBob(`/clusters/${namespace}/kept?do=settings`);
  await checkbox(bob, KEEP).uncheck();
  await confirm(bob, "Save");

  await expect(review(page)).toContainText(`${KEEP}: yes → no`);
  await expect(dialog(page)).toContainText("will be lost");
  await expect(button(page, "Delete cluster")).toBeDisabled();
  await checkAppearance(page, "changed-meanwhile");
  await acceptChange(page);
  await confirm(page, "Delete cluster");
  await expect(
    bob.getByText(`The cluster ${namespace}/kept has been deleted`),
  ).toBeVisible();
});

test("a change that the page has not heard of stops the write too", async ({
  page,
  open,
  tapestry,
  expectedErrors,
}) => {
  expectedErrors.push(/412/);
  const namespace = `${tapestry.prefix}-writes`;
  const path = `/namespaces/${namespace}/etcdclusters/raced`;
  await tapestry.pausedCluster(namespace, "raced", {
    deletionPolicy: "Retain",
  });
  await freezeFeed(page);
  await open(`/clusters/${namespace}/raced?do=delete`);
  await confirmNameField(page).fill("raced");

  await tapestry.call("PATCH", path, { spec: { size: 3 } });
  await button(page, "Delete cluster").click();
  await expect(review(page)).toContainText("Members: 1 → 3");
  await acceptChange(page);

  // This one comes between the page's read and its write.
  await beforeNextWrite(page, () =>
    tapestry.call("PATCH", path, { spec: { deletionPolicy: "Delete" } }),
  );
  await button(page, "Delete cluster").click();
  await expect(review(page)).toContainText(`${KEEP}: yes → no`);
  const cluster = await tapestry.read<Cluster>(path);
  expect(cluster.metadata.deletionTimestamp).toBeUndefined();
});

test("a binding's settings do not let a tenant back in", async ({
  page,
  open,
  openAsBob,
  tapestry,
}) => {
  const name = `${tapestry.prefix}-shared`;
  const spec = {
    secretRef: { name: "absent", namespace: `${tapestry.prefix}-writes` },
    mountNamespace: "tapestry",
    nodeSelector: { old: "label" },
    allowedNamespaces: ["stays", "leaves"],
  };
  await tapestry.call("PUT", `/clusterbindings/${name}`, { spec });
  const writes = recordWrites(page);
  await open(`/bindings/${name}?do=settings`);
  await expect(button(page, "Save")).toBeDisabled();
  await textbox(page, "Node selector").fill("pool=edge");

  const bob = await openAsBob(`/bindings/${name}?do=settings`);
  await textbox(bob, "Allowed namespaces").fill("stays");
  await confirm(bob, "Save");

  await expect(review(page)).toContainText(
    "Allowed namespaces: stays, leaves → stays",
  );
  await expect(textbox(page, "Allowed namespaces")).toHaveValue("stays");
  await acceptChange(page);
  await confirm(page, "Save");

  expect(writes.map((write) => write.postDataJSON())).toEqual([
    { spec: { nodeSelector: { old: null, pool: "edge" } } },
  ]);
  expect(writes[0]?.headers()).toMatchObject({
    "if-match": /^".+"$/,
    "idempotency-key": /.+/,
  });
  const binding = await tapestry.read<Binding>(`/clusterbindings/${name}`);
  expect(binding.spec?.allowedNamespaces).toEqual(["stays"]);
});

test("a schedule keeps another's retention, and a clash over one field is pointed out", async ({
  page,
  open,
  tapestry,
}) => {
  const namespace = `${tapestry.prefix}-writes`;
  const path = `/namespaces/${namespace}/etcdbackups/edited`;
  await tapestry.idleSchedule(namespace, "edited", {
    clusterName: "absent",
    retentionPolicy: { maxBackups: 2 },
  });
  await open(`/backups/${namespace}/edited?do=edit`);
  await textbox(page, "Cron line").fill("0 3 1 1 *");

  await tapestry.call("PATCH", path, {
    spec: { schedule: "0 4 1 1 *", retentionPolicy: { maxBackups: 100 } },
  });
  await expect(review(page).getByRole("listitem")).toHaveText([
    "Cron line: @yearly → 0 4 1 1 * — what you have entered would replace this",
    "Backups to keep: 2 → 100",
  ]);
  await acceptChange(page);
  await confirm(page, "Save");
  const { spec } = await tapestry.read<Backup>(path);
  expect(spec).toMatchObject({
    schedule: "0 3 1 1 *",
    retentionPolicy: { maxBackups: 100 },
  });
});

test("a create whose reply is lost gets the first answer again", async ({
  page,
  open,
  tapestry,
  expectedErrors,
}) => {
  expectedErrors.push(/net::ERR_/);
  const namespace = `${tapestry.prefix}-lost`;
  const writes = recordWrites(page);
  await open("/new/cluster");
  await textbox(page, "Name").fill("once");
  await namespaceField(page).fill(namespace);
  await page.getByText("Storage and scheduling").click();
  await textbox(page, "Node selector").fill("runs=nowhere");
  await combobox(page, "Members").selectOption("1");

  await loseReplies(page, 4);
  await button(page, "Create cluster").click();
  await expect(page.getByRole("alert")).toContainText(
    "It is not known whether this was done",
  );
  await expect(textbox(page, "Name")).toBeDisabled();
  await checkAppearance(page, "in-doubt");
  await button(page, "Send again").click();
  await expect(page).toHaveURL(`${tapestry.url}/clusters/${namespace}/once`);

  expect(writes).toHaveLength(5);
  expect(
    new Set(writes.map((write) => write.headers()["idempotency-key"])).size,
  ).toBe(1);
  const { items } = await tapestry.read<Schemas["OperationList"]>(
    `/operations?namespace=${namespace}`,
  );
  expect(items).toHaveLength(1);
});

test("a change whose reply never comes is sent again, and is not taken for another's", async ({
  page,
  open,
  tapestry,
}) => {
  const namespace = `${tapestry.prefix}-writes`;
  await tapestry.pausedCluster(namespace, "slow");
  await open(`/clusters/${namespace}/slow`);
  await hangNextReply(page);
  await chooseFromMenu(page, "Settings");
  await checkbox(page, "Protect from deletion").check();
  await button(page, "Save").click();
  await expect(dialog(page)).toBeHidden({ timeout: 30_000 });

  await tab(page, "Activity").click();
  await expect(region(page, "Operations").getByRole("listitem")).toHaveText([
    /^Protect cluster/,
    /^Create cluster/,
  ]);
});

test("a Secret is not replaced over another's values, or made over another's name", async ({
  page,
  open,
  tapestry,
  expectedErrors,
}) => {
  expectedErrors.push(/412/);
  const namespace = `${tapestry.prefix}-writes`;
  const put = (value: string) =>
    tapestry.call("PUT", `/namespaces/${namespace}/secrets/token`, {
      stringData: { value },
    });
  await put("first");
  await open(`/secrets/${namespace}/token?do=replace`);
  await textbox(page, "Value 1").fill("mine");
  await put("second");
  await expect(review(page)).toContainText("Values: replaced");
  await acceptChange(page);
  await confirm(page, "Replace values");

  await open(`/new/secret?namespace=${namespace}&name=token`);
  await button(page, "age key").click();
  await textbox(page, "Value 1").fill("another");
  await button(page, "Create Secret").click();
  await expect(textbox(page, "Name")).toHaveAccessibleDescription(
    /Is already taken/,
  );
});
