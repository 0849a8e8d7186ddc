import { Store, useStore } from "./store";

const clock = new Store(Date.now());
setInterval(() => clock.set(Date.now()), 10_000);

/** The time, to within ten seconds. */
export const useNow = () => useStore(clock);

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
