/** Real mistakes, each followed from where it is shown to where it is mended. */

import type { Page } from "@playwright/test";
import { checkAppearance } from "./support/appearance";
import { runningCluster } from "./support/etcd";
import { expect, test } from "./support/fixtures";
import { S3_KEYS } from "./support/installation";
import {
  button,
  combobox,
  confirm,
  expectOnce,
  link,
  phase,
  region,
  SLOW,
  section,
  textbox,
} from "./support/page";

const concernAbout = (page: Page, key: string) =>
  region(page, "Needs attention")
    .getByRole("listitem")
    .filter({ has: link(page, key) });

test("a cluster that cannot be scheduled needs attention, and its selector can be corrected", async ({
  page,
  open,
  tapestry,
}) => {
  test.setTimeout(240_000);
  const namespace = `${tapestry.prefix}-unplaced`;
  const spec = { size: 1, pod: { nodeSelector: { disk: "none" } } };
  await tapestry.call("PUT", `/namespaces/${namespace}/etcdclusters/orders`, {
    spec,
  });
  await open("/");
  await link(
    concernAbout(page, `${namespace}/orders`),
    "Correct the settings",
  ).click(SLOW);
  await expect(phase(page)).toHaveText("Creating, stuck");
  await textbox(page, "Node selector").clear();
  await confirm(page, "Save");
  await expect(phase(page)).toHaveText("Running", SLOW);
});

test("wrong keys are corrected for a schedule, and a verification is repeated", async ({
  page,
  open,
  tapestry,
}) => {
  test.setTimeout(240_000);
  const namespace = `${tapestry.prefix}-keys`;
  const inNamespace = `/namespaces/${namespace}`;
  const putKeys = (stringData: object) =>
    tapestry.done("PUT", `${inNamespace}/secrets/keys`, { stringData });
  await runningCluster(tapestry, namespace, "orders");
  await putKeys(S3_KEYS);
  const spec = { clusterName: "orders", ...tapestry.bucket("keys") };
  await tapestry.done("PUT", `${inNamespace}/etcdbackups/once`, { spec });
  await putKeys({ ...S3_KEYS, AWS_SECRET_ACCESS_KEY: "wrong" });
  await tapestry.call("PUT", `${inNamespace}/etcdbackups/yearly`, {
    spec: { ...spec, schedule: "@yearly" },
  });

  await open(`/backups/${namespace}/once?do=verify`);
  await confirm(page, "Verify");
  await expect(phase(page)).toHaveText("Verification failed", SLOW);
  await expectOnce(page, "could not be restored");
  await checkAppearance(page, "unverified");

  await section(page, "Overview").click();
  await link(
    concernAbout(page, `${namespace}/yearly`),
    "Correct the destination or its keys",
  ).click(SLOW);
  await combobox(page, "Credentials").selectOption("keys");
  await textbox(page, "Access key ID").fill(S3_KEYS.AWS_ACCESS_KEY_ID);
  await page
    .getByLabel("Secret access key")
    .fill(S3_KEYS.AWS_SECRET_ACCESS_KEY);
  await expect(
    page.getByText("The keys in the Secret keys will be replaced"),
  ).toBeVisible();
  await checkAppearance(page, "edit-schedule");
  await confirm(page, "Save");
  await expect(phase(page)).toHaveText("No good run yet", SLOW);
  await expect(link(region(page, "Details"), "keys")).toBeVisible();

  await section(page, "Overview").click();
  await link(concernAbout(page, `${namespace}/once`), "Verify again").click();
  await confirm(page, "Verify");
  await expect(
    region(page, "Details").getByText("Verified", { exact: true }),
  ).toBeVisible(SLOW);
  await expect(button(page, "Verify")).toBeHidden();
});
