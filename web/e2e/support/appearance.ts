/** Checks a view's accessibility and width, and takes its screenshots. */

import AxeBuilder from "@axe-core/playwright";
import { expect, type Page } from "@playwright/test";

const DESKTOP = { width: 1280, height: 800 };

const VARIANTS = [
  { variant: "dark", colorScheme: "dark", viewport: DESKTOP, audit: true },
  {
    variant: "phone",
    colorScheme: "light",
    viewport: { width: 375, height: 740 },
    audit: false,
  },
  { variant: "light", colorScheme: "light", viewport: DESKTOP, audit: true },
] as const;

/**
 * The window is made as tall as the page, so that what is fixed to its edges
 * stays there.
 */
async function saveScreenshot(
  page: Page,
  viewport: { width: number; height: number },
  path: string,
) {
  const height = await page.evaluate(
    () => document.documentElement.scrollHeight,
  );
  await page.setViewportSize({ ...viewport, height });
  // Hiding the caret would inject a style, which the CSP refuses.
  await page.screenshot({ path, caret: "initial" });
  await page.setViewportSize(viewport);
}

/**
 * What axe finds. Only the colours differ in the dark scheme, so there
 * it checks only contrast.
 */
async function violationsOf(
  page: Page,
  colorScheme: "light" | "dark",
): Promise<string[]> {
  const axe = new AxeBuilder({ page })
    .setLegacyMode()
    .options({ resultTypes: ["violations"] });
  if (colorScheme === "dark") axe.withRules("color-contrast");
  const { violations } = await axe.analyze();
  return violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
  );
}

export async function setColorScheme(
  page: Page,
  colorScheme: "light" | "dark",
) {
  await page.emulateMedia({ colorScheme });
  await expect(page.locator("html")).toHaveAttribute(
    "data-mantine-color-scheme",
    colorScheme,
  );
}

/**
 * Waits until no colour is half way. Inside a folded <details>, Chromium goes on
 * listing a transition after it has finished, so the list may never be empty.
 */
async function waitForTransitions(page: Page) {
  await page.waitForFunction(() =>
    document
      .getAnimations()
      .filter((animation) => animation instanceof CSSTransition)
      .every((transition) => transition.playState === "finished"),
  );
}

/**
 * Checks the view with axe in both schemes, and that it fits a phone. With
 * SCREENSHOTS, a folder, it saves each variant there.
 */
export async function checkAppearance(page: Page, name: string) {
  await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
  for (const { variant, colorScheme, viewport, audit } of VARIANTS) {
    await page.setViewportSize(viewport);
    await setColorScheme(page, colorScheme);
    await waitForTransitions(page);
    if (process.env.SCREENSHOTS) {
      await saveScreenshot(
        page,
        viewport,
        `${process.env.SCREENSHOTS}/${name}-${variant}.png`,
      );
    }
    const width = await page.evaluate(
      () => document.documentElement.scrollWidth,
    );
    expect
      .soft(width, `the width of ${name}, ${variant}`)
      .toBeLessThanOrEqual(viewport.width);
    if (audit) {
      const violations = await violationsOf(page, colorScheme);
      expect.soft(violations, `axe on ${name}, ${variant}`).toEqual([]);
    }
  }
}
