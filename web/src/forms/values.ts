/** From what is typed to what the API takes. */

export const optional = (text: string) => text.trim() || undefined;

export const optionalNumber = (text: string) =>
  text.trim() ? Number(text) : undefined;

export const parseList = (text: string) => text.split(/[\s,]+/).filter(Boolean);

/** `a=b, c=d` as a map. A word with no `=` is a label with an empty value. */
export function parseLabels(text: string): Record<string, string> {
  const withoutPadding = text.replace(/\s*=\s*/g, "=");
  const pairs = parseList(withoutPadding).map((pair) => pair.split("="));
  return Object.fromEntries(
    pairs.map(([key, ...value]) => [key, value.join("=")]),
  );
}

export const formatLabels = (map: Record<string, string> = {}) =>
  Object.entries(map)
    .map(([key, value]) => `${key}=${value}`)
    .join(", ");

/** A section of a manifest, or nothing if none of its fields is set. */
export function omitIfEmpty<T extends object>(fields: T): T | undefined {
  const isAnySet = Object.values(fields).some((value) => value !== undefined);
  return isAnySet ? fields : undefined;
}
