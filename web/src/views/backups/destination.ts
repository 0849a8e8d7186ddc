/** The part of a form's draft that says where data is stored, and with which keys. */

import { fieldError } from "../../api/problem";
import type { Schemas, Secret } from "../../api/types";
import { putSecret, type Write } from "../../api/writes";
import { GCS, S3 } from "../../fields/backup";
import { within } from "../../fields/field";

export type Destination = Pick<
  Schemas["Location"],
  "storageType" | "storeName" | "s3" | "gcs" | "local"
>;

export type Place = Schemas["StorageType"] | "Store";
export type Access = "secret" | "keys" | "account";

/** What the form asks that no manifest has. */
export interface Choices {
  local: { place: Place; access: { S3: Access; GCS: Access } };
  /** The keys that were typed, of either kind of bucket. */
  credentials?: Record<string, string | undefined>;
}

function accessOf(bucket?: Schemas["GcsStorage"]): Access {
  if (bucket?.credentialsSecret) return "secret";
  return bucket?.serviceAccountName ? "account" : "keys";
}

export function choicesOf(from: Destination): Choices["local"] {
  return {
    place: from.storeName ? "Store" : from.storageType,
    access: { S3: accessOf(from.s3), GCS: accessOf(from.gcs) },
  };
}

/** Suggests a Secret for each kind of bucket that names none. */
export function withSecretNames(
  from: Destination,
  clusterName: string,
): Destination {
  const { storageType, storeName, local } = from;
  const s3 = { credentialsSecret: `${clusterName}-s3-keys`, ...from.s3 };
  const gcs = { credentialsSecret: `${clusterName}-gcs-keys`, ...from.gcs };
  // The bucket is missing until it is typed, and the form requires it.
  return { storageType, storeName, local, s3, gcs } as Destination;
}

function withAccess<T extends Schemas["GcsStorage"]>(
  bucket: T | undefined,
  access: Access,
) {
  const unused =
    access === "account" ? "credentialsSecret" : "serviceAccountName";
  return bucket && { ...bucket, [unused]: undefined };
}

/** Keeps only the section that was chosen. */
export function chosenDestination(
  draft: Destination,
  { place, access }: Choices["local"],
): Destination {
  return {
    // The schema requires a type, which means nothing beside storeName.
    storageType: place === "Store" ? draft.storageType : place,
    storeName: place === "Store" ? draft.storeName : undefined,
    s3: place === "S3" ? withAccess(draft.s3, access.S3) : undefined,
    gcs: place === "GCS" ? withAccess(draft.gcs, access.GCS) : undefined,
    local: place === "Local" ? draft.local : undefined,
  };
}

export const KEY_NAMES = {
  S3: ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"],
  GCS: ["credentials.json"],
};

/** Of the typed credentials, those that have these names. */
export function pickKeys(
  typed: Choices["credentials"],
  names: string[],
): Record<string, string> {
  const entries = names.map((name) => [name, typed?.[name]]);
  return Object.fromEntries(entries.filter(([, value]) => value));
}

export function typesKeys({ local: { place, access } }: Choices): boolean {
  return (place === "S3" || place === "GCS") && access[place] === "keys";
}

interface KeysForm {
  namespace: string;
  /** The pointer of the destination in the manifest. */
  root: string;
  destination: Destination;
  choices: Choices;
  secrets: Secret[];
}

/** The write that stores the typed keys, if there are any. */
export function keyWrites({
  namespace,
  root,
  destination,
  choices,
  secrets,
}: KeysForm): Write[] {
  if (!typesKeys(choices)) return [];
  const place = choices.local.place === "GCS" ? "GCS" : "S3";
  const name = (destination.s3 ?? destination.gcs)?.credentialsSecret ?? "";
  const nameField = within(
    root,
    place === "GCS" ? GCS.secret : S3.secret,
  ).pointer;

  const seen = secrets.find(({ metadata }) => metadata.name === name);
  const others =
    seen?.keys.filter((key) => !KEY_NAMES[place].includes(key)) ?? [];
  if (others.length > 0) {
    throw fieldError(
      nameField,
      `that Secret also holds ${others.join(", ")}, which would be lost; choose another name`,
    );
  }
  const values = pickKeys(choices.credentials, KEY_NAMES[place]);
  return [putSecret({ namespace, name, values, seen, nameField })];
}
