/** What the first screen loads, and how a large fleet responds. */

import { checkAppearance } from "./support/appearance";
import { expect, test } from "./support/fixtures";
import { Installation } from "./support/installation";
import { cluster } from "./support/mockApi";
import { button, combobox, link } from "./support/page";
import { scriptSecondsOf } from "./support/processor";

const MOST_SCRIPT_BYTES = 150 * 1024;
const FLEET_SIZE = 1000;

test("a first screen loads under 150 KiB of script", async ({
  browser,
  tapestry,
}) => {
  const signedIn = `#token=${tapestry.admin}`;
  for (const path of ["/", `/${signedIn}`, `/clusters${signedIn}`]) {
    const page = await browser.newPage();
    await page.goto(tapestry.url + path);
    const heading = page.getByRole("heading", { level: 1 });
    await expect(heading).toBeVisible();
    const sizes = await page.evaluate(() => {
      const loaded = performance.getEntriesByType(
        "resource",
      ) as PerformanceResourceTiming[];
      return loaded
        .filter(({ name }) => name.endsWith(".js"))
        .map(({ encodedBodySize }) => encodedBodySize);
    });
    const total = sizes.reduce((sum, size) => sum + size, 0);
    console.log(
      `${await heading.innerText()}: ${(total / 1024).toFixed(1)} KiB of script`,
    );
    expect(total).toBeGreaterThan(0);
    expect(total).toBeLessThan(MOST_SCRIPT_BYTES);
    await page.close();
  }
});

test("a view whose script is gone says so, and the rest goes on", async ({
  page,
  open,
  expectedErrors,
}) => {
  expectedErrors.push(/404|dynamically imported module/);
  await open("/");
  await page.route("**/assets/StoresPage-*", (route) =>
    route.fulfill({ status: 404 }),
  );
  await link(page, "Stores").click();
  await expect(page.getByRole("alert")).toContainText(
    "has been upgraded since this tab was opened",
  );
  await link(page, "Overview").click();
  await expect(page.getByRole("heading", { name: "Overview" })).toBeVisible();
});

/** With no workers, so that nothing runs. Every hundredth cluster is nearly full. */
async function recordFleet(fleet: Installation) {
  const order = (index: number) =>
    fleet.pausedCluster(`${fleet.prefix}-${index % 20}`, `etcd-${index}`, {
      size: 3,
      paused: false,
    });
  for (let first = 0; first < FLEET_SIZE; first += 10) {
    await Promise.all(
      Array.from({ length: 10 }, (_, offset) => order(first + offset)),
    );
  }
  const statusOf = (quotaBytes: number) =>
    JSON.stringify(cluster("etcd", { quotaBytes }).status);
  await fleet.sql(`UPDATE resources SET status = '${statusOf(2 ** 32)}'`);
  await fleet.sql(
    `UPDATE resources SET status = '${statusOf(3.2e8)}' WHERE name LIKE '%99'`,
  );
}

test("a fleet of 1,000 stays quick, and its filters live in the URL", async ({
  page,
}) => {
  test.setTimeout(180_000);
  const fleet = new Installation({ TAPESTRY_COMPONENTS: "api" });
  try {
    await fleet.start();
    await recordFleet(fleet);
    const began = Date.now();
    await page.goto(`${fleet.url}/clusters#token=${fleet.admin}`);
    await expect(
      page.getByRole("heading", { name: "1,000 clusters" }),
    ).toBeVisible();
    const loadTime = Date.now() - began;
    await expect(page.getByRole("status", { name: "Connection" })).toHaveText(
      "Live",
    );
    const rows = page.locator("tbody tr");
    await expect(rows).toHaveCount(50);

    const typed = "etcd-999";
    const seconds = await scriptSecondsOf(page, async () => {
      await page.getByRole("searchbox").pressSequentially(typed);
      await expect(rows).toHaveCount(1);
    });
    const millisecondsPerKey = (1000 * seconds) / typed.length;
    console.log(
      `The fleet: shown in ${loadTime} ms, ${millisecondsPerKey.toFixed(1)} ms of script for a key`,
    );
    expect(millisecondsPerKey).toBeLessThan(100);

    await page.getByRole("searchbox").clear();
    await button(page, "Next").click();
    await expect(page).toHaveURL(/page=2/);
    await combobox(page, "Filter by state").selectOption(
      "Needs attention (10)",
    );
    await combobox(page, "Filter by namespace").selectOption(
      `${fleet.prefix}-19`,
    );
    await page.reload();
    await expect(rows).toHaveText(Array(10).fill(/Nearly full/));
    await checkAppearance(page, "fleet");

    await link(page, "Overview").click();
    await expect(
      page.getByRole("link", { name: /^etcd clusters/ }),
    ).toContainText("10 need attention");
  } finally {
    await page.goto("about:blank");
    await fleet.remove();
  }
});
