/** Reads, changes and compares JSON documents, by JSON pointer. */

import type { FieldChange } from "../api/types";

type Section = Record<string, unknown>;

export const isSection = (value: unknown): value is Section =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const stepsOf = (pointer: string) =>
  pointer
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));

const childPointer = (pointer: string, key: string) =>
  `${pointer}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`;

/** Whether `pointer` is `parent`, or below it. */
export const isWithin = (pointer: string, parent: string) =>
  `${pointer}/`.startsWith(`${parent}/`);

/** A user's label may be called `constructor`, so only own keys count. */
function childOf(value: unknown, key: string): unknown {
  return isSection(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

export const valueAt = (document: unknown, pointer: string) =>
  stepsOf(pointer).reduce(childOf, document);

function withValueAtSteps(
  document: unknown,
  [key, ...rest]: string[],
  value: unknown,
): unknown {
  if (key === undefined) return value;
  // Removing a value makes no section for it.
  if (value === undefined && !isSection(document)) return document;
  const section = isSection(document) ? document : {};
  const child = withValueAtSteps(childOf(section, key), rest, value);
  return { ...section, [key]: child };
}

/** A copy that has `value` at `pointer`. `undefined` stands for no value. */
export const withValue = <T>(document: T, pointer: string, value: unknown) =>
  withValueAtSteps(document, stepsOf(pointer), value) as T;

const keysOfBoth = (one: Section, other: Section) => [
  ...new Set([...Object.keys(one), ...Object.keys(other)]),
];

function isSame(one: unknown, other: unknown): boolean {
  if (Array.isArray(one) && Array.isArray(other)) {
    if (one.length !== other.length) return false;
    return one.every((item, index) => isSame(item, other[index]));
  }
  if (isSection(one) && isSection(other)) {
    return keysOfBoth(one, other).every((key) =>
      isSame(childOf(one, key), childOf(other, key)),
    );
  }
  return one === other;
}

/** Each value that differs. A list is one value, and so is an empty section. */
export function differences(
  before: unknown,
  after: unknown,
  pointer = "",
): FieldChange[] {
  if (isSame(before, after)) return [];
  const oldSection = before ?? {};
  const newSection = after ?? {};
  if (isSection(oldSection) && isSection(newSection)) {
    const inside = keysOfBoth(oldSection, newSection).flatMap((key) =>
      differences(
        childOf(before, key),
        childOf(after, key),
        childPointer(pointer, key),
      ),
    );
    if (inside.length > 0) return inside;
  }
  return [{ pointer, old: before, new: after }];
}

/** The JSON merge patch that makes `after` of `before`, and names no more. */
export function mergePatch(before: unknown, after: unknown): unknown {
  if (!isSection(before) || !isSection(after)) return after ?? null;
  const changedKeys = keysOfBoth(before, after).filter(
    (key) => !isSame(childOf(before, key), childOf(after, key)),
  );
  return Object.fromEntries(
    changedKeys.map((key) => [
      key,
      mergePatch(childOf(before, key), childOf(after, key)),
    ]),
  );
}

/** The section, or nothing if none of its fields is set. */
export function unlessEmpty<T extends object>(section?: T): T | undefined {
  const values = Object.values(section ?? {});
  return values.some((value) => value !== undefined) ? section : undefined;
}
