/** Turns numbers, times and the API's messages into text. */

import { DAY, HOUR, MINUTE, SECOND } from "./time";

export function formatBytes(amount: number): string {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const fittingPower = Math.floor(Math.log2(Math.max(amount, 1)) / 10);
  const power = Math.min(fittingPower, units.length - 1);
  const scaled = amount / 1024 ** power;
  const decimals = scaled < 100 ? 1 : 0;
  return `${Number(scaled.toFixed(decimals))} ${units[power]}`;
}

export const formatNumber = (amount: number) => amount.toLocaleString("en");

export const formatCount = (amount: number, noun: string) =>
  `${formatNumber(amount)} ${noun}${amount === 1 ? "" : "s"}`;

export function formatDuration(milliseconds: number): string {
  if (milliseconds < SECOND) return "under a second";
  if (milliseconds < MINUTE) {
    return formatCount(Math.round(milliseconds / SECOND), "second");
  }
  if (milliseconds < HOUR) {
    return formatCount(Math.floor(milliseconds / MINUTE), "minute");
  }
  if (milliseconds < 2 * DAY) {
    return formatCount(Math.floor(milliseconds / HOUR), "hour");
  }
  return formatCount(Math.floor(milliseconds / DAY), "day");
}

/** How long something took, if it has begun and ended. */
export function formatSpan(start?: string, end?: string): string | undefined {
  if (!start || !end) return undefined;
  return formatDuration(Date.parse(end) - Date.parse(start));
}

export function formatRelative(time: string, now: number): string {
  const age = now - Date.parse(time);
  if (age <= -MINUTE) return `in ${formatDuration(-age)}`;
  if (age < -15 * SECOND) return "in under a minute";
  if (age < MINUTE) return "just now";
  return `${formatDuration(age)} ago`;
}

const dateTimeFormat = new Intl.DateTimeFormat(undefined, {
  dateStyle: "medium",
  timeStyle: "long",
});

export const formatDateTime = (time: string | number) =>
  dateTimeFormat.format(new Date(time));

/** For a zone that the browser does not know, it gives nothing. */
export function formatInZone(time: string, timeZone: string) {
  try {
    return new Date(time).toLocaleString(undefined, {
      dateStyle: "medium",
      timeStyle: "short",
      timeZone,
    });
  } catch {
    return undefined;
  }
}

export const formatLabels = (map: Record<string, unknown> = {}) =>
  Object.entries(map)
    .map(([key, value]) => `${key}=${value}`)
    .join(", ");

export const capitalize = (text: string) =>
  text.charAt(0).toUpperCase() + text.slice(1);

/**
 * The API's messages are clauses. One that begins with a name, or with "etcd",
 * keeps its case.
 */
export function toSentence(clause: string): string {
  const beginsWithPlainWord = /^(?!etcd\b)[a-z]+([ ,;]|$)/.test(clause);
  const text = beginsWithPlainWord ? capitalize(clause) : clause;
  if (!text || /[.!?]$/.test(text)) return text;
  return `${text}.`;
}

/** "MemberReplaced" as "Member replaced". */
export const splitWords = (reason: string) =>
  reason.replace(
    /(?<=[a-zA-Z])[A-Z](?=[a-z])/g,
    (letter) => ` ${letter.toLowerCase()}`,
  );

/**
 * The present, in a form that can end a resource's name. It has milliseconds,
 * since two forms can be opened in one second.
 */
export function nameTimestamp(): string {
  const withoutZone = new Date().toISOString().slice(0, -1);
  return withoutZone.replace(/[-:]/g, "").replace(/[T.]/g, "-");
}

export function shellQuote(text: string): string {
  const isSafe = /^[\w./:,=@-]+$/.test(text);
  if (isSafe) return text;
  const escaped = text.replaceAll("'", "'\\''");
  return `'${escaped}'`;
}
