/** Forms and dialogs, against the real API. Their clusters are paused. */

import { checkAppearance } from "./support/appearance";
import { expect, test } from "./support/fixtures";
import {
  button,
  chooseFromMenu,
  confirm,
  confirmNameField,
  dialog,
  link,
  namespaceField,
  phase,
  region,
  stat,
  tab,
  textbox,
} from "./support/page";
import { run } from "./support/shell";

test("a 422 appears beside its field, even a folded one", async ({
  page,
  open,
  tapestry,
  expectedErrors,
}) => {
  expectedErrors.push(/422/);
  await open("/new/cluster");
  await textbox(page, "Name").fill("checked");
  await namespaceField(page).fill(`${tapestry.prefix}-forms`);
  await textbox(page, "etcd version").fill("3.5.1");
  await page.getByText("Storage and scheduling").click();
  await textbox(page, "Database quota").fill("20Gi");
  await page.getByText("Storage and scheduling").click();
  await button(page, "Create cluster").click();
  await expect(textbox(page, "etcd version")).toHaveAccessibleDescription(
    /can diverge/,
  );
  await expect(textbox(page, "etcd version")).toBeFocused();
  await expect(textbox(page, "Database quota")).toHaveAccessibleDescription(
    /less than the volume size/,
  );
  await checkAppearance(page, "new-cluster");

  await textbox(page, "etcd version").fill("3.5.30");
  await expect(textbox(page, "etcd version")).not.toHaveAttribute(
    "aria-invalid",
    "true",
  );
  await textbox(page, "Database quota").clear();
  await button(page, "Check only").click();
  await expect(page.getByRole("alert")).toContainText(
    "The server would accept this",
  );
});

test("the curl command is the request that the form would send", async ({
  page,
  open,
  tapestry,
}) => {
  await open("/new/cluster");
  await textbox(page, "Name").fill("it's");
  await namespaceField(page).fill(`${tapestry.prefix}-forms`);
  const command = await page
    .getByRole("figure", { name: "curl" })
    .locator("pre")
    .innerText();
  const env = { ...process.env, TOKEN: tapestry.admin };
  const output = await run("sh", ["-c", command], { env });
  const reply = JSON.parse(output);
  expect(reply.errors).toMatchObject([{ pointer: "/metadata/name" }]);
});

test("a bad kubeconfig is refused beside its field", async ({
  page,
  open,
  tapestry,
  expectedErrors,
}) => {
  expectedErrors.push(/422/);
  await open("/new/binding");
  await textbox(page, "Name").fill(`${tapestry.prefix}-bad`);
  await textbox(page, "Kubeconfig").fill("clusters: [");
  await button(page, "Bind cluster").click();
  await expect(textbox(page, "Kubeconfig")).toHaveAccessibleDescription(
    /kubeconfig/i,
  );
});

test("the keyboard reaches a dialog, and gets back", async ({
  page,
  open,
  tapestry,
}) => {
  const namespace = `${tapestry.prefix}-forms`;
  await tapestry.pausedCluster(namespace, "keys");
  await open(`/clusters/${namespace}/keys`);
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await expect(button(page, "Scale")).toBeVisible();
  await press("Tab");
  await expect(link(page, "Skip to the content")).toBeFocused();
  await press("Enter", "Tab", "Tab", "Tab");
  await expect(button(page, "Scale")).toBeFocused();
  await press("Enter");
  await expect(page.getByRole("combobox", { name: "Members" })).toBeFocused();
  await press("ArrowDown");
  await checkAppearance(page, "scale");
  await press("Escape");
  await expect(button(page, "Scale")).toBeFocused();

  await chooseFromMenu(page, "Settings");
  await page.getByLabel("Protect from deletion").check();
  await confirm(page, "Save");
  await expect(button(page, "More")).toBeFocused();
  await press("Enter");
  await expect(page.getByRole("menu").locator(":focus")).toHaveCount(1);
  await press("ArrowDown", "End");
  await expect(page.getByRole("menuitem").last()).toBeFocused();
  await press("Enter");
  await expect(dialog(page)).toContainText("It is protected from deletion");
  await expect(button(page, "Delete cluster")).toBeHidden();
});

test("a cluster's dialogs make requests that the API accepts", async ({
  page,
  open,
  tapestry,
  expectedErrors,
}) => {
  expectedErrors.push(/422/);
  const namespace = `${tapestry.prefix}-forms`;
  await tapestry.pausedCluster(namespace, "asked");
  await open(`/clusters/${namespace}/asked`);
  // The controller must have seen the first spec, to take the next for a change.
  await expect(region(page, "Health").getByRole("listitem")).not.toHaveCount(0);
  await expect(phase(page)).toHaveText("Paused");
  await button(page, "Upgrade").click();
  await textbox(page, "etcd version").fill("3.3.27");
  await page.keyboard.press("Enter");
  await expect(textbox(page, "etcd version")).toHaveAccessibleDescription(
    /has no learners/,
  );
  await textbox(page, "etcd version").fill("3.5.99");
  await confirm(page, "Upgrade");
  await expect(stat(page, "Version")).toHaveText("Version—3.5.99 wanted");
  await expect(region(page, "Running operations")).toContainText(
    "paused, so a change waits",
  );
  for (const action of ["Defragment", "Restart", "Rotate CAs"]) {
    await chooseFromMenu(page, action);
    await expect(dialog(page)).toContainText(
      "nothing is done until the cluster is resumed",
    );
    if (action === "Rotate CAs") await confirmNameField(page).fill("asked");
    await confirm(page, action);
  }
  await tab(page, "Activity").click();
  await expect(region(page, "Operations").getByRole("listitem")).toHaveText([
    /^Rotate/,
    /^Restart/,
    /^Defragment/,
    /^Upgrade cluster by alice.*etcd version: 3\.5\.\d+ → 3\.5\.99/,
    /^Create/,
  ]);
});

test("a selector that is ambiguous is refused, and an unlikely quantity is pointed out", async ({
  page,
  open,
  tapestry,
}) => {
  await open("/new/cluster");
  await textbox(page, "Name").fill("typed");
  await namespaceField(page).fill(`${tapestry.prefix}-forms`);
  await page.getByText("Storage and scheduling").click();
  await textbox(page, "Memory request").fill("512m");
  await expect(textbox(page, "Memory request")).toHaveAccessibleDescription(
    /did you mean 512Mi/,
  );
  await textbox(page, "CPU request").fill("500");
  await expect(textbox(page, "CPU request")).toHaveAccessibleDescription(
    /500 whole processors/,
  );

  const refusals = { pool: /key=value/, "pool=a, pool=b": /given twice/ };
  for (const [typed, refusal] of Object.entries(refusals)) {
    await textbox(page, "Node selector").fill(typed);
    await button(page, "Create cluster").click();
    await expect(textbox(page, "Node selector")).toHaveAccessibleDescription(
      refusal,
    );
  }
});

test("any setting can be changed as YAML, and a refusal is on the record", async ({
  page,
  open,
  tapestry,
  expectedErrors,
}) => {
  expectedErrors.push(/422/);
  const namespace = `${tapestry.prefix}-yaml`;
  await tapestry.pausedCluster(namespace, "tuned", {
    deletionProtection: true,
  });
  await open(`/clusters/${namespace}/tuned/yaml`);
  await button(page, "Edit the spec").click();
  const editor = textbox(page, "Spec");
  const start = await editor.inputValue();
  const refusals = {
    "tuning: [": /Line \d+ is not YAML/,
    "size: 3": /repeats a key/,
    "tuning: {snapshots: 1}": /tuning.snapshots: /,
  };
  for (const [line, refusal] of Object.entries(refusals)) {
    await editor.fill(start + line);
    await button(page, "Save").click();
    await expect(editor).toHaveAccessibleDescription(refusal);
  }
  await editor.fill(`${start}tuning: {snapshotCount: 5000}`);
  await confirm(page, "Save");

  const deletion = tapestry.call(
    "DELETE",
    `/namespaces/${namespace}/etcdclusters/tuned`,
  );
  await expect(deletion).rejects.toThrow("protected");
  await tab(page, "Activity").click();
  await expect(region(page, "Operations")).toContainText(
    "Tuning › snapshot count: none → 5000",
  );
  await expect(
    region(page, "Refusals and reads").getByRole("listitem").first(),
  ).toContainText(
    /Refused: delete cluster by alice.*is protected from deletion/,
  );

  await expect(region(page, "Refusals and reads")).toContainText(
    "Tuning › snapshots: ",
  );

  await link(page, "All under this name").click();
  const rows = region(page, "Who did what").getByRole("listitem");
  await expect(rows).toHaveCount(2);
  await page.getByRole("searchbox", { name: "Subject who asked" }).fill("bob");
  await expect(page).toHaveURL(/actor=bob/);
  await expect(rows).toHaveCount(0);
});
