/**
 * A field ties one input to one place in a manifest. Forms, refusals and the
 * lists of what changed all take their words from it.
 */

import { isSection } from "../lib/documents";
import { formatLabels } from "../lib/format";
import { parseQuantity } from "../lib/quantity";
import { toLocalInput, toTimestamp } from "../lib/time";

export interface Option {
  value: string;
  label: string;
}

export interface Field {
  /** Below `/local` are the fields that no request has. */
  pointer: string;
  label: string;
  help?: string;
  placeholder?: string;
  required?: boolean;
  control: "text" | "password" | "area" | "flag" | "choice" | "moment";
  /** A choice's options, or what a text suggests. */
  options?: (Option | string)[];
  format(value: unknown): string;
  /** Throws, with words for the person, if the text cannot be read. */
  parse(text: string): unknown;
  /** Why a value that the server takes is probably a slip. */
  warn?(text: string): string | undefined;
}

type More = Partial<Field>;

export const text = (pointer: string, label: string, more?: More): Field => ({
  pointer,
  label,
  control: "text",
  format: (value) => String(value ?? ""),
  parse: (typed) => typed.trim() || undefined,
  ...more,
});

export const choice = (
  pointer: string,
  label: string,
  options: Field["options"],
  more?: More,
) => text(pointer, label, { control: "choice", options, ...more });

/** What a checkbox holds while it is ticked. */
export const TICKED = "ticked";

export function flag(
  pointer: string,
  label: string,
  {
    on = true,
    off,
    isOnByDefault = false,
    ...more
  }: More & { on?: unknown; off?: unknown; isOnByDefault?: boolean } = {},
): Field {
  const isOn = (value: unknown) => {
    if (value === undefined) return isOnByDefault;
    return isSection(on) || value === on;
  };
  return text(pointer, label, {
    control: "flag",
    format: (value) => (isOn(value) ? TICKED : ""),
    parse: (typed) => (typed ? on : off),
    ...more,
  });
}

function parseCount(typed: string): number | undefined {
  if (!typed.trim()) return undefined;
  if (!/^\d{1,9}$/.test(typed.trim()))
    throw new Error("use a whole number, such as 14");
  return Number(typed);
}

export const count = (pointer: string, label: string, more?: More) =>
  text(pointer, label, { parse: parseCount, ...more });

export const moment = (pointer: string, label: string, more?: More) =>
  text(pointer, label, {
    control: "moment",
    format: (value) =>
      typeof value === "string" ? toLocalInput(Date.parse(value)) : "",
    parse: (typed) => (typed ? toTimestamp(Date.parse(typed)) : undefined),
    ...more,
  });

const splitList = (typed: string) => typed.split(/[\s,]+/).filter(Boolean);

export const list = (pointer: string, label: string, more?: More) =>
  text(pointer, label, {
    format: (value) => (Array.isArray(value) ? value.join(", ") : ""),
    parse: (typed) => (typed.trim() ? splitList(typed) : undefined),
    ...more,
  });

/** `a=b, c=d` as a map. */
function parseLabels(typed: string): Record<string, string> | undefined {
  const pairs = splitList(typed.replace(/\s*=\s*(?![^\s,]*=)/g, "="));
  const labels = new Map<string, string>();
  for (const pair of pairs) {
    const [key = "", value, ...rest] = pair.split("=");
    if (!key || value === undefined || key.endsWith("!") || rest.length > 0) {
      throw new Error(`write each label as key=value; “${pair}” is not`);
    }
    if (labels.has(key) && labels.get(key) !== value) {
      throw new Error(
        `${key} is given twice, but a node has only one value for it`,
      );
    }
    labels.set(key, value);
  }
  return labels.size > 0 ? Object.fromEntries(labels) : undefined;
}

export const labels = (pointer: string, label: string, more?: More) =>
  text(pointer, label, {
    format: (value) => (isSection(value) ? formatLabels(value) : ""),
    parse: parseLabels,
    ...more,
  });

const quantityParser = (examples: string) => (typed: string) => {
  const trimmed = typed.trim();
  if (trimmed && parseQuantity(trimmed) === undefined) {
    throw new Error(`use a quantity such as ${examples}`);
  }
  return trimmed || undefined;
};

function warnOfBytes(typed: string): string | undefined {
  const trimmed = typed.trim();
  const amount = parseQuantity(trimmed);
  if (amount === undefined || amount === 0) return undefined;
  if (trimmed.endsWith("m")) {
    return `m means thousandths of a byte; did you mean ${trimmed.slice(0, -1)}Mi?`;
  }
  if (amount >= 2 ** 20) return undefined;
  return "That is under one MiB; did you mean a unit such as Mi or Gi?";
}

export const bytes = (pointer: string, label: string, more?: More) =>
  text(pointer, label, {
    parse: quantityParser("512Mi or 10Gi"),
    warn: warnOfBytes,
    ...more,
  });

const MOST_LIKELY_CORES = 64;

function warnOfCores(typed: string): string | undefined {
  const cores = parseQuantity(typed.trim()) ?? 0;
  if (cores <= MOST_LIKELY_CORES) return undefined;
  return `That is ${cores} whole processors; half of one is 500m.`;
}

export const cores = (pointer: string, label: string, more?: More) =>
  text(pointer, label, {
    parse: quantityParser("500m or 2"),
    warn: warnOfCores,
    ...more,
  });

/** The same field, where its `/spec` is at `root`. */
export const within = (root: string, field: Field): Field => ({
  ...field,
  pointer: field.pointer.replace(/^\/spec/, root),
});
