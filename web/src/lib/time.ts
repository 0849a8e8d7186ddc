export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const ageOf = (time: string, now: number) => now - Date.parse(time);

/** As the API writes a time: in UTC, to the second. */
export const toTimestamp = (moment: number) =>
  new Date(moment).toISOString().replace(/\.\d+Z$/, "Z");

/** Without it, a `datetime-local` input takes years of six digits. */
export const LAST_MOMENT = "9999-12-31T23:59:59";

/** A moment as a `datetime-local` input holds it: in the browser's zone. */
export function toLocalInput(moment: number): string {
  const offset = new Date(moment).getTimezoneOffset() * MINUTE;
  return toTimestamp(moment - offset).replace("Z", "");
}

/** Resolves when the time has passed, or when the signal aborts. */
export function pause(milliseconds: number, signal?: AbortSignal) {
  return new Promise<void>((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, milliseconds);
    signal?.addEventListener("abort", end);
  });
}
