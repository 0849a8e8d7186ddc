/** From what is typed to what the API takes. */

export const optional = (text: string) => text.trim() || undefined;

export const optionalNumber = (text: string) =>
  text.trim() ? Number(text) : undefined;

export const list = (text: string) => text.split(/[\s,]+/).filter(Boolean);

/** `a=b, c=d` as a map. A word with no `=` is a label with an empty value. */
export function labels(text: string): Record<string, string> {
  const pairs = list(text.replace(/\s*=\s*/g, "=")).map((pair) =>
    pair.split("="),
  );
  return Object.fromEntries(
    pairs.map(([key, ...value]) => [key, value.join("=")]),
  );
}

export const labelsText = (map: Record<string, string> = {}) =>
  Object.entries(map)
    .map(([key, value]) => `${key}=${value}`)
    .join(", ");

/** A section of a manifest, or nothing if none of its fields is set. */
export const section = <T extends object>(fields: T) =>
  Object.values(fields).some((value) => value !== undefined)
    ? fields
    : undefined;
