import { DAY, HOUR, MINUTE } from "./clock";

export function bytes(amount: number): string {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(
    Math.floor(Math.log2(Math.max(amount, 1)) / 10),
    units.length - 1,
  );
  const scaled = amount / 1024 ** power;
  return `${Number(scaled.toFixed(scaled < 100 ? 1 : 0))} ${units[power]}`;
}

export const number = (amount: number) => amount.toLocaleString("en");

export const count = (amount: number, noun: string) =>
  `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;

export function span(milliseconds: number): string {
  if (milliseconds < 1000) return "under a second";
  if (milliseconds < MINUTE)
    return count(Math.round(milliseconds / 1000), "second");
  if (milliseconds < HOUR)
    return count(Math.floor(milliseconds / MINUTE), "minute");
  if (milliseconds < 2 * DAY)
    return count(Math.floor(milliseconds / HOUR), "hour");
  return count(Math.floor(milliseconds / DAY), "day");
}

export function relative(time: string, now: number): string {
  const age = now - Date.parse(time);
  if (age <= -MINUTE) return `in ${span(-age)}`;
  if (age < -15_000) return "in under a minute";
  return age < MINUTE ? "just now" : `${span(age)} ago`;
}

const moments = new Intl.DateTimeFormat(undefined, {
  dateStyle: "medium",
  timeStyle: "long",
});
export const moment = (time: string) => moments.format(new Date(time));

export const capitalized = (text: string) =>
  text.charAt(0).toUpperCase() + text.slice(1);

/** The API's messages are clauses. One that begins with a name, or with "etcd", keeps its case. */
export function sentence(clause: string): string {
  const text = /^(?!etcd\b)[a-z]+([ ,;]|$)/.test(clause)
    ? capitalized(clause)
    : clause;
  return !text || /[.!?]$/.test(text) ? text : `${text}.`;
}

/** "MemberReplaced" as "Member replaced". */
export const words = (reason: string) =>
  reason.replace(
    /(?<=[a-zA-Z])[A-Z](?=[a-z])/g,
    (letter) => ` ${letter.toLowerCase()}`,
  );

/** The present, in a form that can end a resource's name. */
export const stamp = () =>
  new Date().toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-");

export const shellWord = (text: string) =>
  /^[\w./:,=@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
