/** The forms of backups and schedules, against the real API. Their clusters are paused. */

import { expect, test } from "./support/fixtures";
import {
  button,
  chooseFromMenu,
  combobox,
  confirm,
  confirmNameField,
  expectOnce,
  input,
  phase,
  region,
  tab,
  textbox,
} from "./support/page";
import { run } from "./support/shell";

test("a schedule is edited, run, suspended and deleted", async ({
  page,
  open,
  tapestry,
}) => {
  const namespace = `${tapestry.prefix}-forms`;
  await tapestry.pausedCluster(namespace, "timed");
  await tapestry.idleSchedule(namespace, "yearly", { clusterName: "timed" });
  await open(`/backups/${namespace}/yearly`);
  await expect(phase(page)).toHaveText("Cluster unavailable");
  await expectOnce(page, "aiting for the cluster timed to serve");
  await expect(region(page, "Next runs").getByRole("listitem")).toHaveCount(5);
  await button(page, "Edit").click();
  await page.getByLabel("Backups to keep").fill("3");
  await input(page, "Time zone").fill("Kolk");
  await page.getByRole("option", { name: "Asia/Kolkata" }).click();
  await confirm(page, "Save");
  await expect(region(page, "Details")).toContainText("Keeps the newest 3");
  await expect(
    region(page, "Next runs").getByRole("listitem").first(),
  ).toContainText(/00:00 in Asia\/Kolkata.*18:30:00 UTC for you/);
  await button(page, "Run now").click();
  await confirm(page, "Run now");
  await expect(region(page, "Runs").getByRole("listitem")).toHaveCount(1);
  await chooseFromMenu(page, "Suspend");
  await confirm(page, "Suspend");
  await expect(phase(page)).toHaveText("Suspended");
  await chooseFromMenu(page, "Delete");
  await confirmNameField(page).fill("timed");
  await confirm(page, "Delete schedule");
  await expect(
    page.getByText(`The backup ${namespace}/yearly has been deleted`),
  ).toBeVisible();

  // Its run is not one of a later schedule of its name.
  await tapestry.idleSchedule(namespace, "yearly", { clusterName: "timed" });
  await expect(
    page.getByText("An earlier schedule of this name has left 1 run"),
  ).toBeVisible();
  await expect(region(page, "Runs").getByRole("listitem")).toHaveCount(0);
  await tab(page, "Activity").click();
  await expect(region(page, "Operations").getByRole("listitem")).toHaveText([
    /^Create backup/,
  ]);
});

test("the backup form loses nothing in silence", async ({
  page,
  open,
  tapestry,
  expectedErrors,
}) => {
  const namespace = `${tapestry.prefix}-forms`;
  await tapestry.pausedCluster(namespace, "saved");
  await tapestry.done("PUT", `/namespaces/${namespace}/secrets/with-age-key`, {
    stringData: { identity: "precious" },
  });
  await run("kubectl", [
    "-n",
    namespace,
    "create",
    "secret",
    "generic",
    "by-kubectl",
  ]);
  await open(`/new/backup/${namespace}/saved`);
  await textbox(page, "Bucket").fill(tapestry.prefix);
  await textbox(page, "Endpoint").fill(tapestry.bucket().s3.endpoint);
  await textbox(page, "Access key ID").fill("typed");
  await page.getByLabel("Secret access key").fill("typed");

  const secretName = input(page, "Secret with the keys");
  const refusals = {
    "by-kubectl": /made with kubectl, so nothing was stored/,
    "with-age-key": /also holds identity/,
  };
  for (const [name, refusal] of Object.entries(refusals)) {
    await secretName.fill(name);
    await button(page, "Back up now").click();
    await expect(secretName).toHaveAccessibleDescription(refusal);
  }

  await page.getByText("Encryption", { exact: true }).click();
  await textbox(page, "Secret with the private key").fill("with-age-key");
  await button(page, "Back up now").click();
  await expect(textbox(page, "age public key")).toHaveAccessibleDescription(
    /Is required/,
  );

  expectedErrors.push(/422/);
  await textbox(page, "age public key").fill("mistyped");
  await secretName.fill("saved-s3-keys");
  await button(page, "Back up now").click();
  await expect(textbox(page, "age public key")).toHaveAccessibleDescription(
    /which begins with age1\./,
  );

  await combobox(page, "Stored in").selectOption("GCS");
  await expect(textbox(page, "Endpoint")).toHaveValue("");
  await expect(secretName).toHaveValue("saved-gcs-keys");
  await expect(page.getByRole("figure", { name: "YAML" })).not.toContainText(
    "s3",
  );
});
