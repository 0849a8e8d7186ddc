/** Faults on the line between the browser and the real server. */

import { expect, type Page, type Request, type Route } from "@playwright/test";

const isWrite = (request: Request) =>
  request.method() !== "GET" && !request.url().includes("validateOnly");

/** Gives a list, to which each write that the page makes is added. */
export function recordWrites(page: Page): Request[] {
  const writes: Request[] = [];
  page.on("request", (request) => isWrite(request) && writes.push(request));
  return writes;
}

/** The next writes reach the server, and `withhold` decides what the page gets. */
async function interceptWrites(
  page: Page,
  count: number,
  withhold: (route: Route) => Promise<void>,
) {
  let left = count;
  await page.route("**/api/v1/**", async (route) => {
    if (!isWrite(route.request()) || left === 0) return route.fallback();
    left -= 1;
    const reply = await route.fetch();
    expect(reply.status()).toBe(202);
    await withhold(route);
  });
}

export const loseReplies = (page: Page, count: number) =>
  interceptWrites(page, count, (route) => route.abort("connectionreset"));

export const hangNextReply = (page: Page) =>
  interceptWrites(page, 1, async () => {});

/**
 * The page then learns of no change, though it still looks live. Gives the
 * function that lets the feed flow again.
 */
export async function freezeFeed(page: Page): Promise<() => void> {
  let thaw = () => {};
  const thawed = new Promise<void>((resolve) => {
    thaw = resolve;
  });
  await page.route("**/api/v1/changes?*", async (route) => {
    await thawed;
    await route.fallback();
  });
  return thaw;
}

/**
 * Holds the page's next write back until `meanwhile` has been done. That must
 * be quick: after 10 s the page sends the write again, and that is not held.
 */
export async function beforeNextWrite(
  page: Page,
  meanwhile: () => Promise<unknown>,
) {
  let isDone = false;
  await page.route("**/api/v1/**", async (route) => {
    if (isWrite(route.request()) && !isDone) {
      isDone = true;
      await meanwhile();
    }
    await route.fallback();
  });
}
