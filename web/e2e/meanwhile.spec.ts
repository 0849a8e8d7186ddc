/** Forms whose subject changes in kind, or that do more than send one write. */

import type { Cluster } from "../src/api/types";
import { expect, test } from "./support/fixtures";
import { loseReplies } from "./support/network";
import {
  button,
  confirm,
  confirmNameField,
  dialog,
  textbox,
} from "./support/page";

test("a spec's text follows others until it is edited, and then tells of a clash", async ({
  page,
  open,
  tapestry,
}) => {
  const namespace = `${tapestry.prefix}-meanwhile`;
  const path = `/namespaces/${namespace}/etcdclusters/typed`;
  await tapestry.pausedCluster(namespace, "typed");
  await open(`/clusters/${namespace}/typed?do=yaml`);
  const editor = textbox(page, "Spec");
  await expect(editor).toHaveValue(/size: 1\n/);

  await tapestry.call("PATCH", path, { spec: { size: 3 } });
  await expect(editor).toHaveValue(/size: 3\n/);
  await editor.fill(
    (await editor.inputValue()).replace("size: 3\n", "size: 1\n"),
  );

  await tapestry.call("PATCH", path, {
    spec: { size: 5, deletionPolicy: "Retain" },
  });
  await expect(dialog(page)).toContainText(
    /would replace what others.*Members: 3 → 5/,
  );
  await button(page, "I have seen the change").click();
  await confirm(page, "Save");
  const { spec } = await tapestry.read<Cluster>(path);
  expect(spec).toMatchObject({ size: 1, deletionPolicy: "Retain" });
});

test("a link to pause never resumes", async ({ page, open, tapestry }) => {
  const namespace = `${tapestry.prefix}-meanwhile`;
  await tapestry.pausedCluster(namespace, "still");
  await open(`/clusters/${namespace}/still?do=pause`);
  await expect(dialog(page)).toContainText("It is paused already");
  await expect(button(dialog(page), "Pause")).toBeDisabled();
});

test("a restore stays a preview when that is sent again, and tells of a cluster that was made again", async ({
  page,
  open,
  tapestry,
  expectedErrors,
}) => {
  expectedErrors.push(/net::ERR_/);
  const namespace = `${tapestry.prefix}-meanwhile`;
  await tapestry.pausedCluster(namespace, "twice");
  await tapestry.idleSchedule(namespace, "log", {
    clusterName: "twice",
    continuous: {},
  });
  await open(`/new/restore/${namespace}?backup=log&to=latest&type=Merge`);
  await textbox(page, "Prefixes").fill("/carts/");

  await loseReplies(page, 4);
  await button(page, "Preview").click();
  await expect(button(page, "Send again")).toBeVisible();
  await expect(page.locator("form")).toBeFocused();
  await button(page, "Send again").click();
  await expect(page.getByRole("status", { name: "Preview" })).toBeVisible();
  await expect(page).toHaveURL(/\/new\/restore\//);

  await confirmNameField(page).fill("twice");
  await tapestry.done("DELETE", `/namespaces/${namespace}/etcdclusters/twice`);
  await tapestry.pausedCluster(namespace, "twice");
  await expect(
    page.getByRole("alert").filter({ hasText: "was changed" }),
  ).toContainText("It was deleted, and made again");
  await expect(textbox(page, "Prefixes")).toHaveValue("/carts/");
  await expect(button(page, "Put the keys back")).toBeDisabled();
});
