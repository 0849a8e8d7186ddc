/** Kubernetes quantities, such as `500m` and `10Gi`. */

import { formatBytes, formatNumber } from "./format";

const FACTORS: Record<string, number> = {
  n: 1e-9,
  u: 1e-6,
  m: 1e-3,
  "": 1,
  k: 1e3,
  M: 1e6,
  G: 1e9,
  T: 1e12,
  P: 1e15,
  E: 1e18,
  Ki: 2 ** 10,
  Mi: 2 ** 20,
  Gi: 2 ** 30,
  Ti: 2 ** 40,
  Pi: 2 ** 50,
  Ei: 2 ** 60,
};

const QUANTITY = /^((?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)([a-zA-Z]{0,2})$/;

/** Gives nothing for what is not a quantity. */
export function parseQuantity(text: string): number | undefined {
  const [, digits, suffix = ""] = QUANTITY.exec(text) ?? [];
  const factor = FACTORS[suffix];
  if (digits === undefined || factor === undefined) return undefined;
  return Number(digits) * factor;
}

/** A quantity of the resource `name`, in the unit that people use for it. */
export function formatQuantity(name: string, text: string): string {
  const amount = parseQuantity(text);
  if (amount === undefined) return text;
  const isBytes = /memory|storage|hugepages/.test(name);
  return isBytes ? formatBytes(amount) : formatNumber(amount);
}
