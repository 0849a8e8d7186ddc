import type { Page } from "@playwright/test";

/**
 * The time that the page's script takes during `work`. It is the page's own
 * processor time, which other work on the machine does not lengthen.
 */
export async function scriptSecondsOf(
  page: Page,
  work: () => Promise<void>,
): Promise<number> {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });

  async function scriptSeconds() {
    const { metrics } = await devtools.send("Performance.getMetrics");
    return (
      metrics.find(({ name }) => name === "ScriptDuration")?.value ?? Number.NaN
    );
  }

  const before = await scriptSeconds();
  await work();
  return (await scriptSeconds()) - before;
}
