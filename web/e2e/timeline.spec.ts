/** The timeline of made-up pasts. */

import { expect, test } from "./support/fixtures";
import { backup, cluster, hoursAgo, mockApi } from "./support/mockApi";
import { link, region, textbox } from "./support/page";
import { mockWorld, restore, WORLD } from "./support/world";

test("a timeline tells a window from a gap, by the keyboard too", async ({
  page,
  open,
}) => {
  await mockWorld(page);
  await open("/clusters/shop/orders/recovery");
  const timeline = region(page, "Timeline");
  await expect(timeline.getByRole("listitem")).toHaveText([
    /The restore rewind began/,
    /Every second from .* until now/,
    /Nothing between/,
    /Every second from/,
  ]);
  await expect(link(timeline, "Restore as a new cluster")).toHaveAttribute(
    "href",
    /backup=nightly&to=latest/,
  );

  await page.getByRole("slider").press("PageDown");
  await expect(page.getByLabel("Go back to")).not.toHaveValue("");
  await expect(timeline).toContainText("It is in the log of nightly");

  await page.getByLabel("Go back to").fill(hoursAgo(40).slice(0, 16));
  await expect(timeline).toContainText("That very moment cannot be restored");
  await expect(timeline).toContainText("the end of a window");

  // Its last writes may lie within the second that status names.
  await link(timeline, "Take the whole cluster back").click();
  await expect(textbox(page, "Revision")).toHaveValue("700");
  await expect(textbox(page, "Timeline")).toHaveValue("a1");
});

test("a moment since the page was drawn is asked for as it is", async ({
  page,
  open,
}) => {
  await mockWorld(page);
  await open("/clusters/shop/orders/recovery");
  const timeline = region(page, "Timeline");
  await expect(timeline).toContainText("until now");

  const minute = hoursAgo(-1).slice(0, 16);
  await page.getByLabel("Go back to").fill(minute);
  await expect(timeline).toContainText("that moment has not come yet");
  const restoreLink = link(timeline, "Put some keys back");
  const href = (await restoreLink.getAttribute("href")) ?? "";
  expect(decodeURIComponent(href)).toContain(`to=${minute}:00Z`);
});

test("a moment that is half typed is not taken for the newest", async ({
  page,
  open,
}) => {
  await mockWorld(page);
  await open("/clusters/shop/orders/recovery");
  const timeline = region(page, "Timeline");
  await page.getByLabel("Go back to").pressSequentially("12");
  await expect(timeline).toContainText("Complete the moment");
  await expect(link(timeline, "Take the whole cluster back")).toBeHidden();
});

test("the data of an earlier cluster of the name is marked as that", async ({
  page,
  open,
}) => {
  const later = cluster("orders", { clusterID: "b2" });
  later.metadata.creationTimestamp = hoursAgo(1);
  const status = {
    phase: "Completed",
    startTime: hoursAgo(2),
    clusterID: "a1",
  };
  await mockApi(page, {
    etcdclusters: [later],
    etcdbackups: [backup("old", {}, status)],
  });
  await open("/clusters/shop/orders/recovery");
  await expect(region(page, "Timeline")).toContainText(
    "It is of an earlier cluster of this name",
  );
  await link(page, "Take the whole cluster back").click();
  await expect(
    page.getByText("All that orders holds now will be lost"),
  ).toBeVisible();
});

test("a cancel that was accepted, and lost to the switch, leads to Undo", async ({
  page,
  open,
}) => {
  const cancel = { token: "alice asked for that", error: "it has switched" };
  const overtaken = restore("rewind", {
    phase: "Completed",
    restoredCluster: "orders",
    undoClaim: "orders-7",
    requests: { cancel },
  });
  await mockApi(page, { ...WORLD, etcdrestores: [overtaken] });
  await open("/restores/shop/rewind");
  const notice = page.getByRole("alert");
  await expect(notice).toContainText("Too late to cancel");
  await expect(link(notice, "Undo")).toHaveAttribute("href", /claim=orders-7/);
});
