/** The fields that say where data is stored, and with which credentials. */

import { useSecrets, useUsableStores } from "../../api/queries";
import { BACKUP, GCS, KEYS, S3 } from "../../fields/backup";
import { choice, type Field, within } from "../../fields/field";
import { Input, Inputs } from "../../forms/Input";
import type { FormOf } from "../../forms/useForm";
import { Notice } from "../../ui/Notice";
import { KEY_NAMES } from "./destination";

export const PLACE = choice("/local/place", "Stored in", [
  { value: "S3", label: "S3, or a store that speaks it" },
  { value: "GCS", label: "Google Cloud Storage" },
]);

interface Props {
  form: FormOf;
  namespace: string;
  /** The pointer of the destination in the manifest. */
  root: string;
  /** Tenants share a bound cluster's namespace, so there they have no claims or accounts. */
  isOnHost: boolean;
}

export function DestinationFields(props: Props) {
  const { form, root, isOnHost } = props;
  const place = form.textOf(PLACE);
  const stores = (useUsableStores().data ?? []).map(
    ({ metadata }) => metadata.name,
  );
  const at = (field: Field) => within(root, field);

  const places = [...(PLACE.options ?? [])];
  if (isOnHost)
    places.push({ value: "Local", label: "A volume in this namespace" });
  if (stores.length > 0 || place === "Store") {
    places.unshift({ value: "Store", label: "A store of the platform" });
  }

  return (
    <>
      <Input field={PLACE} options={places} />
      {place === "Store" && (
        <Input
          field={at(BACKUP.storeName)}
          options={stores}
          help="It needs no keys, and has a folder for this namespace."
        />
      )}
      {place === "Local" && (
        <Inputs fields={[BACKUP.claim, BACKUP.claimFolder].map(at)} />
      )}
      {place === "S3" && (
        <Inputs
          fields={[S3.bucket, S3.folder, S3.endpoint, S3.region].map(at)}
        />
      )}
      {place === "GCS" && (
        <Inputs fields={[GCS.bucket, GCS.folder, GCS.endpoint].map(at)} />
      )}
      {(place === "S3" || place === "GCS") && (
        <AccessFields {...props} place={place} />
      )}
      {place === "S3" && (
        <>
          <Input field={at(S3.caSecret)} />
          <Input field={at(S3.checksums)} />
        </>
      )}
    </>
  );
}

export const KeyFields = ({ place }: { place: string }) =>
  place === "GCS" ? (
    <Input field={KEYS.gcsKey} />
  ) : (
    <Inputs fields={[KEYS.accessKey, KEYS.secretKey, KEYS.sessionToken]} />
  );

function AccessFields({
  form,
  namespace,
  root,
  isOnHost,
  place,
}: Props & { place: "S3" | "GCS" }) {
  const accessField = choice(`/local/access/${place}`, "Credentials", [
    { value: "secret", label: "A Secret that has the keys" },
    { value: "keys", label: "Enter keys, and keep them in a Secret" },
    ...(isOnHost
      ? [{ value: "account", label: "A service account's workload identity" }]
      : []),
  ]);
  const access = form.textOf(accessField);
  const fields = place === "S3" ? S3 : GCS;
  const secretField = within(root, fields.secret);
  const name = form.textOf(secretField).trim();

  const secrets = useSecrets(namespace).data;
  const exists = secrets?.some(({ metadata }) => metadata.name === name);
  const suitable = (secrets ?? [])
    .filter(({ keys }) => keys.some((key) => KEY_NAMES[place].includes(key)))
    .map(({ metadata }) => metadata.name);
  const unknown =
    "None of this name was made here, so it must have been made with kubectl.";

  return (
    <>
      <Input field={accessField} />
      {access === "account" && <Input field={within(root, fields.account)} />}
      {access === "secret" && (
        <Input
          field={secretField}
          options={suitable}
          help={exists === false ? unknown : undefined}
        />
      )}
      {access === "keys" && (
        <>
          <KeyFields place={place} />
          <Input field={secretField} />
        </>
      )}
      {access === "keys" && exists && (
        <Notice tone="warning">
          The keys in the Secret {name} will be replaced, for everything that
          uses it.
        </Notice>
      )}
    </>
  );
}
