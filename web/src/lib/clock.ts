/** One shared clock, so that all relative times on a page advance together. */

import { Store, useStore } from "./store";
import { SECOND } from "./time";

const clock = new Store(Date.now());
setInterval(() => clock.set(Date.now()), 10 * SECOND);

/** The time, to within ten seconds. */
export const useNow = () => useStore(clock);
