/** One shared clock, so that all relative times on a page advance together. */

import { Store, useStore } from "./store";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const clock = new Store(Date.now());
setInterval(() => clock.set(Date.now()), 10 * SECOND);

/** The time, to within ten seconds. */
export const useNow = () => useStore(clock);
