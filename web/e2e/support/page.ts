import AxeBuilder from "@axe-core/playwright";
import { expect, type Locator, type Page } from "@playwright/test";

type Scope = Page | Locator;

export const button = (scope: Scope, name: string) =>
  scope.getByRole("button", { name, exact: true });
export const link = (scope: Scope, name: string) =>
  scope.getByRole("link", { name, exact: true });
export const textbox = (scope: Scope, name: string) =>
  scope.getByRole("textbox", { name, exact: true });
export const combobox = (scope: Scope, name: string) =>
  scope.getByRole("combobox", { name, exact: true });
export const region = (scope: Scope, name: string) =>
  scope.getByRole("region", { name, exact: true });
export const tab = (page: Page, name: string) =>
  link(page.getByRole("navigation", { name: "Sections" }), name);
export const section = (page: Page, name: string) =>
  link(page.getByRole("navigation", { name: "Main" }), name);
export const phase = (page: Page) =>
  page.getByRole("status", { name: "Status" });
export const nameCheck = (page: Page) =>
  page.getByRole("textbox", { name: /^To confirm/ });
export const namespaceField = (page: Page) =>
  page.getByRole("main").locator("input").and(page.getByLabel("Namespace"));

export async function choose(page: Page, item: string) {
  await button(page, "More").click();
  await page.getByRole("menuitem", { name: item }).click();
}

/** Submits the dialog that is open. */
export async function confirm(page: Page, label: string) {
  await button(page.getByRole("dialog"), label).click();
  await expect(page.getByRole("dialog")).toBeHidden();
}

const DESKTOP = { width: 1280, height: 800 };
const LOOKS = [
  { look: "dark", colorScheme: "dark", viewport: DESKTOP, audit: true },
  {
    look: "phone",
    colorScheme: "light",
    viewport: { width: 375, height: 740 },
    audit: false,
  },
  { look: "light", colorScheme: "light", viewport: DESKTOP, audit: true },
] as const;

/** The window is made as tall as the page, so that what is fixed to its edges stays there. */
async function photograph(
  page: Page,
  viewport: { width: number; height: number },
  path: string,
) {
  await page.setViewportSize({
    ...viewport,
    height: await page.evaluate(() => document.documentElement.scrollHeight),
  });
  // Hiding the caret would inject a style, which the CSP refuses.
  await page.screenshot({ path, caret: "initial" });
  await page.setViewportSize(viewport);
}

/** Checks the view with axe in both schemes, and that it fits a phone. With SCREENSHOTS, a folder, it saves each look there. */
export async function inspect(page: Page, name: string) {
  await expect(page.getByRole("status", { name: "Loading" })).toHaveCount(0);
  for (const { look, colorScheme, viewport, audit } of LOOKS) {
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    await expect(page.locator("html")).toHaveAttribute(
      "data-mantine-color-scheme",
      colorScheme,
    );
    await page.waitForFunction(
      () =>
        !document
          .getAnimations()
          .some((animation) => animation instanceof CSSTransition),
    );
    if (process.env.SCREENSHOTS)
      await photograph(
        page,
        viewport,
        `${process.env.SCREENSHOTS}/${name}-${look}.png`,
      );
    expect
      .soft(
        await page.evaluate(() => document.documentElement.scrollWidth),
        `the width of ${name}, ${look}`,
      )
      .toBeLessThanOrEqual(viewport.width);
    if (!audit) continue;
    const axe = new AxeBuilder({ page })
      .setLegacyMode()
      .options({ resultTypes: ["violations"] });
    const { violations } = await (
      look === "dark" ? axe.withRules("color-contrast") : axe
    ).analyze();
    const serious = violations.filter(
      ({ impact }) => impact === "serious" || impact === "critical",
    );
    const findings = serious.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    );
    expect.soft(findings, `axe on ${name}, ${look}`).toEqual([]);
  }
}
