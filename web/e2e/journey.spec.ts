/**
 * The whole life of a binding and of a cluster, with real controllers, etcd and
 * storage.
 */

import { readFile } from "node:fs/promises";

import { checkAppearance } from "./support/appearance";
import { startBoundCluster, stopBoundCluster } from "./support/boundCluster";
import { expect, test } from "./support/fixtures";
import {
  button,
  chooseFromMenu,
  combobox,
  confirm,
  confirmNameField,
  dialog,
  expectOnce,
  link,
  namespaceField,
  phase,
  region,
  SLOW,
  section,
  stat,
  tab,
  textbox,
  waitForOperations,
} from "./support/page";
import { WEB } from "./support/server";
import { run, sandboxSetting } from "./support/shell";

test("binds a cluster, shows its nodes, replaces the credential and unbinds", async ({
  page,
  open,
  tapestry,
  expectedErrors,
}) => {
  expectedErrors.push(/422/);
  const name = `${tapestry.prefix}-edge`;
  try {
    const kubeconfig = await startBoundCluster(name);
    await open("/bindings");
    await link(page, "Bind a cluster").click();
    await textbox(page, "Name").fill(name);
    const dataTransfer = await page.evaluateHandle((text) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], "kubeconfig"));
      return transfer;
    }, kubeconfig);
    await checkAppearance(page, "new-binding");
    await textbox(page, "Kubeconfig").dispatchEvent("drop", { dataTransfer });
    await textbox(page, "Mount namespace").fill("mistyped");
    await expect(textbox(page, "Kubeconfig")).toHaveValue(kubeconfig);
    await button(page, "Bind cluster").click();

    await expect(phase(page)).toHaveText("Cannot host etcd");
    await expectOnce(page, "mistyped does not exist");
    await link(page, "Correct the settings").click();
    await textbox(page, "Mount namespace").fill("tapestry");
    await confirm(page, "Save");
    await expect(phase(page)).toHaveText("Ready");
    await expect(region(page, "Details")).toContainText("Answers now");
    const nodes = region(page, "Mirrored nodes");
    await expect(nodes.getByText("disk.csi.example.com")).toHaveCount(3);
    await expect(region(page, "Health")).toContainText("Nodes are in sync");
    await checkAppearance(page, "binding");

    await button(page, "Replace credential").click();
    await textbox(page, "Kubeconfig").fill(
      kubeconfig.replace(/"token": *"/, "$&wrong"),
    );
    await button(page, "Try it").click();
    await expect(textbox(page, "Kubeconfig")).toHaveAccessibleDescription(
      /refuses the credential/,
    );
    await expect(button(dialog(page), "Replace credential")).toBeDisabled();
    await textbox(page, "Kubeconfig").fill(kubeconfig);
    await button(page, "Try it").click();
    await expect(dialog(page)).toContainText("It leads to the bound cluster");
    await confirm(page, "Replace credential");
    await waitForOperations(page);
    await button(page, "Retry").click();
    await confirm(page, "Retry");
    await expect(page.getByRole("log")).toContainText(
      `Retry binding ${name}: succeeded`,
    );

    await chooseFromMenu(page, "Settings");
    await textbox(page, "Node selector").fill(
      "topology.kubernetes.io/zone=zone-2",
    );
    await confirm(page, "Save");
    await expect(nodes.getByRole("status")).toHaveText("1 node");

    await chooseFromMenu(page, "Unbind");
    await confirmNameField(page).fill(name);
    await confirm(page, "Unbind");
    await expect(
      page.getByText(`The binding ${name} has been deleted`),
    ).toBeVisible();
  } finally {
    await stopBoundCluster(name);
  }
});

test("creates, scales, backs up, restores and deletes an etcd cluster", async ({
  page,
  open,
  tapestry,
}) => {
  test.setTimeout(420_000);
  const namespace = `${tapestry.prefix}-shop`;
  const etcdctl = (...args: string[]) =>
    run(`${WEB}/../dev/etcdctl`, [namespace, "orders", ...args]);
  const members = region(page, "Members").getByRole("listitem");

  await test.step("create", async () => {
    await open("/clusters");
    await link(page, "Create cluster").click();
    await textbox(page, "Name").fill("orders");
    await namespaceField(page).fill(namespace);
    await combobox(page, "Members").selectOption("1");
    await expect(page.getByRole("figure", { name: "YAML" })).toContainText(
      "size: 1",
    );
    await button(page, "Create cluster").click();
    await expect(phase(page)).toHaveText("Running", SLOW);
    await expect(members).toHaveText([/Leader/]);
    await expect(stat(page, "Version")).toHaveText(
      /^Version3\.\d+\.\d+at revision/,
    );
  });

  await test.step("scale", async () => {
    await button(page, "Scale").click();
    await combobox(page, "Members").selectOption("3");
    await confirm(page, "Scale");
    await expect(
      region(page, "Running operations").getByRole("progressbar"),
    ).toBeVisible();
    await tab(page, "Connect").click();
    const downloadStarted = page.waitForEvent("download");
    await button(page, "Get the credentials").click();
    await button(page, "Download tls.key").click();
    const download = await downloadStarted;
    const key = await readFile(await download.path(), "utf8");
    expect(key).toContain("PRIVATE KEY");
    await checkAppearance(page, "connect");
    await tab(page, "Summary").click();
    await waitForOperations(page);
    await expect(members.filter({ hasText: "Follower" })).toHaveCount(2);
  });

  await test.step("back up", async () => {
    await etcdctl("put", "state", "before");
    await link(page, "Back up now").click();
    await textbox(page, "Name").fill("first");
    await textbox(page, "Bucket").fill(tapestry.prefix);
    await textbox(page, "Endpoint").fill(sandboxSetting("SANDBOX_S3_ENDPOINT"));
    await textbox(page, "Access key ID").fill("sandbox");
    await page.getByLabel("Secret access key").fill("sandbox-secret");
    await button(page, "Back up now").click();
    await expect(phase(page)).toHaveText("Completed", SLOW);
    await expect(
      region(page, "Details").getByText("Verified", { exact: true }),
    ).toBeVisible(SLOW);
    await checkAppearance(page, "backup");
    await etcdctl("put", "state", "after");
  });

  await test.step("schedule", async () => {
    await link(page, `${namespace}/orders`).click();
    await tab(page, "Backups").click();
    await link(page, "Add a schedule").click();
    await expect(textbox(page, "Bucket")).toHaveValue(tapestry.prefix);
    await textbox(page, "Cron line").fill("0 2 1 1 *");
    await checkAppearance(page, "new-schedule");
    await button(page, "Create schedule").click();
    await expect(region(page, "Next runs").getByRole("listitem")).toHaveCount(
      5,
    );
    // A Job checks the bucket first.
    await expect(phase(page)).toHaveText("No good run yet", SLOW);
    await waitForOperations(page);
    await link(page, `${namespace}/orders`).click();
    await expect(members).toHaveCount(3);
    await expect(page.getByRole("log")).toBeEmpty();
    await checkAppearance(page, "cluster");
  });

  await test.step("back up to a store of the platform", async () => {
    const store = tapestry.prefix;
    await tapestry.call("PUT", `/backupstores/${store}`, {
      spec: {
        storageType: "S3",
        s3: {
          bucket: tapestry.prefix,
          path: "shared",
          endpoint: sandboxSetting("SANDBOX_S3_ENDPOINT"),
        },
        allowedNamespaces: [namespace],
      },
      credentials: {
        AWS_ACCESS_KEY_ID: "sandbox",
        AWS_SECRET_ACCESS_KEY: "sandbox-secret",
      },
    });
    await link(page, "Back up now").click();
    await expect(textbox(page, "Name")).toHaveValue(
      /^orders-\d{8}-\d{6}-\d{3}$/,
    );
    await textbox(page, "Name").fill("shared");
    await page.getByRole("checkbox", { name: "Verify" }).uncheck();
    await combobox(page, "Stored in").selectOption("A store of the platform");
    await combobox(page, "Backup store").selectOption(store);
    await button(page, "Back up now").click();
    await expect(phase(page)).toHaveText("Completed", SLOW);
    await expect(region(page, "Details")).toContainText(`store://${store}/`);
    await link(page, `${namespace}/orders`).click();
    await link(page, "Back up now").click();
    await expect(combobox(page, "Backup store")).toHaveValue(store);
  });

  await test.step("begin to restore that as a new cluster", async () => {
    await section(page, "Backups").click();
    await link(page, "Restore shared").click();
    await combobox(page, "Members").selectOption("1");
    await button(page, "Restore").click();
    await expect(
      page.getByText(`Restore as the new cluster ${namespace}/orders-restored`),
    ).toBeVisible();
  });

  await test.step("restore in place", async () => {
    await section(page, "Backups").click();
    await link(page, "Restore first").click();
    await page
      .getByRole("radio", { name: "Replace all the data of a cluster" })
      .check();
    await expect(
      page.getByText(/Every write to orders since .* will be lost/),
    ).toBeVisible();
    await expect(button(page, "Replace the data")).toBeDisabled();
    await confirmNameField(page).fill("orders");
    await checkAppearance(page, "new-restore");
    await button(page, "Replace the data").click();
    await expect(phase(page)).toHaveText("Completed", SLOW);
    await expect(link(page, "Undo")).toBeVisible();
    await checkAppearance(page, "restore");
    await link(page, "Open cluster").click();
    await expect(phase(page)).toHaveText("Running", SLOW);
    await expect
      .poll(() => etcdctl("get", "state", "--print-value-only").catch(String))
      .toBe("before");
  });

  await test.step("find the new cluster running", async () => {
    await section(page, "etcd").click();
    await expect(
      page.getByRole("row", { name: /orders-restored/ }),
    ).toContainText("Running", SLOW);
    await link(page, "orders").click();
  });

  await test.step("ask to replace a member", async () => {
    await members.getByRole("button").last().click();
    await confirm(page, "Replace member");
    await expect(region(page, "Running operations")).toContainText(
      "Replace a member",
    );
  });

  await test.step("delete", async () => {
    await chooseFromMenu(page, "Delete");
    await expect(page.getByRole("dialog")).toContainText("will be lost");
    await expect(button(page, "Delete cluster")).toBeDisabled();
    await confirmNameField(page).fill("orders");
    await confirm(page, "Delete cluster");
    await section(page, "Activity").click();
    const deletion = page
      .getByRole("listitem")
      .filter({ hasText: `Delete cluster ${namespace}/orders by alice` });
    await checkAppearance(page, "activity");
    await expect(deletion).toContainText("Succeeded", SLOW);
    await tab(page, "Events and repairs").click();
    await expect(
      page.getByRole("listitem").filter({ hasText: `${namespace}/orders` }),
    ).not.toHaveCount(0);
    await checkAppearance(page, "events");
  });
});
