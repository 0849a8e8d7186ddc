/** What a person has typed, and the document that it makes of another. */

import { ApiError, messageOf } from "../api/problem";
import type { Fault } from "../api/types";
import type { Field } from "../fields/field";
import { isWithin, valueAt, withValue } from "../lib/documents";

/** By pointer. A field that has none follows the document as it changes. */
export type Edits = ReadonlyMap<string, { field: Field; text: string }>;

const baseTextOf = (base: unknown, field: Field) =>
  field.format(valueAt(base, field.pointer));

export const textOf = (base: unknown, edits: Edits, field: Field) =>
  edits.get(field.pointer)?.text ?? baseTextOf(base, field);

/** A text that is typed back to what it was is no edit. */
export function withEdit(
  base: unknown,
  edits: Edits,
  field: Field,
  text: string,
): Edits {
  const next = new Map(edits);
  if (text === baseTextOf(base, field)) {
    next.delete(field.pointer);
  } else {
    next.set(field.pointer, { field, text });
  }
  return next;
}

function read(field: Field, text: string): { value?: unknown; fault?: string } {
  try {
    return { value: field.parse(text) };
  } catch (error) {
    return { fault: messageOf(error) };
  }
}

/** An edit that cannot be read is left out; `faultsIn` tells of it. */
export function applyEdits<T>(base: T, edits: Edits): T {
  let document = base;
  for (const [pointer, { field, text }] of edits) {
    const { value, fault } = read(field, text);
    if (!fault) document = withValue(document, pointer, value);
  }
  return document;
}

export const hasUnreadable = (edits: Edits) =>
  [...edits.values()].some(({ field, text }) => read(field, text).fault);

export function faultsIn(
  base: unknown,
  edits: Edits,
  fields: Field[],
): Fault[] {
  return fields.flatMap((field) => {
    const { value, fault } = read(field, textOf(base, edits, field));
    const isMissing = field.required && value === undefined;
    const detail = fault ?? (isMissing ? "is required" : undefined);
    return detail ? [{ pointer: field.pointer, detail }] : [];
  });
}

export function faultsOf(error: unknown): Fault[] {
  if (!(error instanceof ApiError)) return [];
  if (error.code === "already_exists") {
    return [{ pointer: "/metadata/name", detail: "is already taken" }];
  }
  return error.faults;
}

export const isAt = (fault: Fault, field: Field) =>
  isWithin(fault.pointer, field.pointer);
