/** Finds and works the console's controls by their roles and names. */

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

/** One of the figures at the top of a view. */
export const stat = (page: Page, label: string) =>
  page.locator(".stat").filter({ has: page.getByText(label, { exact: true }) });

export const confirmNameField = (page: Page) =>
  page.getByRole("textbox", { name: /^To confirm/ });

export const namespaceField = (page: Page) =>
  page.getByRole("main").locator("input").and(page.getByLabel("Namespace"));

export const dialog = (page: Page) => page.getByRole("dialog");

export const checkbox = (scope: Scope, name: string) =>
  scope.getByRole("checkbox", { name, exact: true });

/** A text input that may offer suggestions, and so has either role. */
export const input = (scope: Scope, name: string) =>
  textbox(scope, name).or(combobox(scope, name));

/** For what real controllers, etcd and Jobs must bring about. */
export const SLOW = { timeout: 120_000 };

export const waitForOperations = (page: Page) =>
  expect(region(page, "Running operations")).toBeHidden(SLOW);

/** Checks that a message stands once on the page. */
export async function expectOnce(page: Page, words: string) {
  const count = async () =>
    (await page.locator("body").innerText()).split(words).length - 1;
  await expect
    .poll(count, { message: `how often “${words}” is shown` })
    .toBe(1);
}

export async function chooseFromMenu(page: Page, item: string) {
  await button(page, "More").click();
  await page.getByRole("menuitem", { name: item, exact: true }).click();
}

/** Submits the dialog that is open. */
export async function confirm(page: Page, label: string) {
  await button(page.getByRole("dialog"), label).click();
  await expect(page.getByRole("dialog")).toBeHidden();
}
