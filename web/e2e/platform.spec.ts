/** Stores, policies, users and a cluster's insides, with real controllers. */

import { checkAppearance } from "./support/appearance";
import { runningCluster } from "./support/etcd";
import { expect, test } from "./support/fixtures";
import { S3_KEYS } from "./support/installation";
import {
  button,
  checkbox,
  chooseFromMenu,
  combobox,
  confirm,
  confirmNameField,
  dialog,
  link,
  phase,
  region,
  SLOW,
  section,
  stat,
  tab,
  textbox,
  waitForOperations,
} from "./support/page";

test("an admin shares a store and sets a policy, and a tenant sees its use", async ({
  page,
  open,
  tapestry,
  expectedErrors,
}) => {
  expectedErrors.push(/422/);
  const name = `${tapestry.prefix}-limited`;
  const secretKey = page.getByLabel("Secret access key");

  await test.step("a store, at first with wrong keys", async () => {
    await open("/stores");
    await link(page, "Add a store").click();
    await textbox(page, "Name").fill(name);
    await textbox(page, "Bucket").fill(tapestry.prefix);
    await textbox(page, "Endpoint").fill(tapestry.bucket().s3.endpoint);
    await textbox(page, "Allowed namespaces").fill(name);
    await textbox(page, "Access key ID").fill(S3_KEYS.AWS_ACCESS_KEY_ID);
    await secretKey.fill("wrong");
    await button(page, "Add store").click();
    await link(page, "Replace the keys").click();
    await textbox(page, "Access key ID").fill(S3_KEYS.AWS_ACCESS_KEY_ID);
    await secretKey.fill(S3_KEYS.AWS_SECRET_ACCESS_KEY);
    await confirm(page, "Replace keys");
    await expect(phase(page)).toHaveText("Ready");
  });

  await test.step("a policy", async () => {
    await section(page, "Tenants").click();
    await link(page, "Add a policy").click();
    await textbox(page, "Name").fill(name);
    await textbox(page, "Namespaces").fill(name);
    await textbox(page, "Most clusters").fill("2");
    await checkbox(page, "Give every cluster a backup schedule").check();
    await combobox(page, "Backup store").selectOption(name);
    await button(page, "Add policy").click();
    await expect(phase(page)).toHaveText("Ready");
    await button(page, "Edit").click();
    await textbox(page, "Most clusters").fill("1");
    await confirm(page, "Save");
    await expect(region(page, "Limits of each namespace")).toContainText(
      "Most clusters1",
    );
    await open(`/stores/${name}?do=delete`);
    await expect(dialog(page)).toContainText(
      `The policy ${name} backs up to it`,
    );
  });

  await test.step("the tenant", async () => {
    await tapestry.pausedCluster(name, "only");
    const spec = {
      secretRef: { name: "absent", namespace: name },
      mountNamespace: "m",
      allowedNamespaces: [name],
    };
    await tapestry.call("PUT", `/clusterbindings/${name}`, { spec });
    await open("/", await tapestry.token(`${name}:editor`));
    await expect(stat(page, "Bindings")).toContainText("Bindings1");
    await section(page, "Tenants").click();
    await link(page, name).click();
    await expect(region(page, "Use against its limits")).toContainText(
      "Clusters1 of 1",
    );
    await checkAppearance(page, "tenant");

    await page.goto(`${tapestry.url}/new/cluster`);
    await textbox(page, "Name").fill("second");
    await button(page, "Create cluster").click();
    await expect(page.getByRole("main")).toContainText("limits clusters to 1");
  });
});

test("a cluster's users, diagnostics and logs", async ({
  page,
  open,
  tapestry,
}) => {
  test.setTimeout(240_000);
  const namespace = `${tapestry.prefix}-inside`;
  const { etcdctl } = await runningCluster(tapestry, namespace, "orders");

  await test.step("a user, once authentication is on", async () => {
    await open(`/clusters/${namespace}/orders/users`);
    await link(page, "Add a user").click();
    await link(page, "Turn authentication on").click();
    await checkbox(page, "Authentication").check();
    await confirm(page, "Save");
    await expect(region(page, "Details")).toContainText("AuthenticationOn");
    await tab(page, "Users").click();
    await link(page, "Add a user").click();
    await textbox(page, "Name").fill("carts");
    await textbox(page, "Prefix 1").fill("/carts/");
    await button(page, "Add user").click();
    await expect(phase(page)).toHaveText("Ready", SLOW);
  });

  await test.step("its grants and credentials", async () => {
    await button(page, "Edit").click();
    await button(page, "Add a grant").click();
    await textbox(page, "Prefix 2").fill("/config/");
    await combobox(page, "Access 2").selectOption("Read");
    await confirm(page, "Save");
    const account = await region(page, "Details")
      .getByText(/^tapestry\.carts\./)
      .innerText();
    await expect
      .poll(() => etcdctl("role", "get", account))
      .toContain("/config/");
    await button(page, "Get the credentials").click();
    await expect(button(page, "Download tls.key")).toBeVisible();
    await checkAppearance(page, "user");

    await chooseFromMenu(page, "Rotate credentials");
    await confirmNameField(page).fill("carts");
    await confirm(page, "Rotate");
    await expect.poll(() => etcdctl("user", "list")).not.toContain(account);
    await chooseFromMenu(page, "Delete");
    await confirmNameField(page).fill("carts");
    await confirm(page, "Delete user");
    await expect(
      page.getByText(`The user ${namespace}/carts has been deleted`),
    ).toBeVisible();
  });

  await test.step("charts that move, and the log", async () => {
    await open(`/clusters/${namespace}/orders/diagnostics`);
    const writes = region(page, "Writes");
    await expect(writes.locator("figcaption")).toContainText("/s");
    await etcdctl("put", "key", "value");
    await expect(writes.locator("path")).toHaveAttribute("d", /L.*L/);
    await expect(writes.locator("figcaption")).not.toContainText(" 0/s");
    await checkAppearance(page, "diagnostics");

    await tab(page, "Logs").click();
    await page.getByRole("searchbox").fill("became leader");
    await expect(page.locator("pre.log")).toContainText("became leader");
  });
});

test("the CAs are rotated stage by stage @full", async ({
  page,
  open,
  tapestry,
}) => {
  test.setTimeout(240_000);
  const namespace = `${tapestry.prefix}-stages`;
  await runningCluster(tapestry, namespace, "orders");
  await open(`/clusters/${namespace}/orders/connect`);
  const stages = region(page, "Rotation of the CAs");

  for (const [index, stage] of [
    "Trust the new CA",
    "Switch to the new CA",
    "Drop the old CA",
  ].entries()) {
    await expect(stages.getByText("Done")).toHaveCount(index);
    await button(stages, stage).click();
    if (index === 2) await confirmNameField(page).fill("orders");
    await confirm(page, stage);
    // Status has no stage while the last member restarts to drop the old CA.
    await expect(phase(page)).toHaveText(
      index < 2 ? "Rotating CAs" : "Restarting",
    );
    await waitForOperations(page);
  }
  await expect(button(stages, "Trust the new CA")).toBeVisible();
});
