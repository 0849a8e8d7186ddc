/** Names a place in a manifest, and its values, as the forms do. */

import type { FieldChange } from "../api/types";
import { isSection, isWithin, stepsOf } from "../lib/documents";
import { capitalize, splitWords } from "../lib/format";
import { BACKUP, GCS, KEYS, S3 } from "./backup";
import { CLUSTER } from "./cluster";
import { COMMON } from "./common";
import { type Field, text } from "./field";
import { BINDING, POLICY, RESTORE, USER } from "./others";

const UNSEEN = [text("/stringData", "Values"), text("/credentials", "Keys")];

const TABLES = [
  COMMON,
  CLUSTER,
  BACKUP,
  S3,
  GCS,
  KEYS,
  BINDING,
  RESTORE,
  USER,
  POLICY,
];
const FIELDS: Field[] = [...TABLES.flatMap(Object.values), ...UNSEEN];

/** The sections that hold the spec, or part of the spec, of another kind. */
const NESTED_SPEC =
  /^\/spec\/(clusterTemplate|clusterDefaults|backup|location)(?=\/)/;

function fieldAt(kind: string, pointer: string): Field | undefined {
  // A cluster and a backup have this field, and mean different things by it.
  if (kind === "EtcdBackup" && pointer === BACKUP.purge.pointer)
    return BACKUP.purge;
  const find = (place: string) =>
    FIELDS.find((field) => isWithin(place, field.pointer));
  return find(pointer) ?? find(pointer.replace(NESTED_SPEC, "/spec"));
}

/** A place that no form has is named by its words, such as "Tuning › snapshot count". */
export function labelOf(kind: string, pointer: string): string {
  const field = fieldAt(kind, pointer);
  const steps = stepsOf(pointer);
  if (!field) {
    const words = steps.slice(1).map(splitWords).join(" › ");
    return capitalize(words) || "The request";
  }
  const last = steps.at(-1) ?? "";
  const isTheField = last === stepsOf(field.pointer).at(-1);
  return isTheField ? field.label : `${field.label} › ${last}`;
}

function plainValue(value: unknown): string {
  if (Array.isArray(value)) return value.map(plainValue).join(", ") || "none";
  if (isSection(value))
    return Object.values(value).map(plainValue).join(" ") || "on";
  return String(value ?? "none") || "empty";
}

function describeValue(kind: string, pointer: string, value: unknown): string {
  const field = fieldAt(kind, pointer);
  const isWholeFlag =
    field?.control === "flag" && labelOf(kind, pointer) === field.label;
  if (isWholeFlag) return field.format(value) ? "yes" : "no";
  return plainValue(value);
}

/** Such as "Members: 3 → 5". */
export function describeChange(kind: string, change: FieldChange): string {
  const { pointer } = change;
  if (pointer === "/metadata/id") return "It was deleted, and made again";
  const label = labelOf(kind, pointer);
  if (change.hidden || pointer === "/stringData") return `${label}: replaced`;
  const before = describeValue(kind, pointer, change.old);
  return `${label}: ${before} → ${describeValue(kind, pointer, change.new)}`;
}

/** Such as "Members: 3". */
export const describeSetting = (
  kind: string,
  { pointer, new: value }: FieldChange,
) => `${labelOf(kind, pointer)}: ${describeValue(kind, pointer, value)}`;
