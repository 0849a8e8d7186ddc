import { Stack } from "@mantine/core";
import type { Schemas } from "../../api/types";
import { create } from "../../api/writes";
import { useCaller } from "../../auth/caller";
import { BACKUP, KEYS } from "../../fields/backup";
import { COMMON } from "../../fields/common";
import { CreateForm } from "../../forms/Form";
import { Advanced, Input } from "../../forms/Input";
import { useForm } from "../../forms/useForm";
import { unlessEmpty } from "../../lib/documents";
import { PageHeader, Panel } from "../../ui/layout";
import { KeyFields, PLACE } from "../backups/DestinationFields";
import { KEY_NAMES, pickKeys } from "../backups/destination";
import { NotAllowed } from "../errorPages";
import { BucketFields } from "./BucketFields";

type Manifest = Schemas["BackupStoreManifest"];

const BLANK: Manifest = { kind: "BackupStore", spec: { storageType: "S3" } };
const STORAGE_TYPE = { ...PLACE, pointer: "/spec/storageType" };

/** Without what was typed for the other kind of bucket. */
function manifestOf({ spec, credentials, ...rest }: Manifest): Manifest {
  const isS3 = spec.storageType === "S3";
  const keyNames = isS3 ? [...KEY_NAMES.S3, "ca.crt"] : KEY_NAMES.GCS;
  return {
    ...rest,
    spec: {
      ...spec,
      s3: isS3 ? spec.s3 : undefined,
      gcs: isS3 ? undefined : spec.gcs,
      encryption: unlessEmpty(spec.encryption),
    },
    credentials: pickKeys(credentials, [...keyNames, "identity"]),
  };
}

export default function NewStore() {
  const form = useForm(BLANK);
  if (!useCaller().isAdmin) return <NotAllowed needs="the role admin" />;
  const place = form.draft.spec.storageType;

  return (
    <>
      <PageHeader
        title="Add a backup store"
        subtitle="A bucket that tenants share. Each has its own folder, and never holds the keys."
        back={{ to: "/stores", label: "Stores" }}
      />
      <div className="columns">
        <CreateForm
          form={form}
          submitLabel="Add store"
          writes={() => [create(manifestOf(form.draft))]}
        >
          <Panel title="Store">
            <Stack>
              <Input field={COMMON.name} />
              <Input field={STORAGE_TYPE} />
              <BucketFields place={place} />
              <KeyFields place={place} />
            </Stack>
          </Panel>
          <Advanced label="Encryption">
            <Input
              field={BACKUP.recipient}
              required={Boolean(form.draft.credentials?.identity)}
            />
            <Input field={KEYS.identity} />
            {place === "S3" && <Input field={KEYS.ca} />}
          </Advanced>
        </CreateForm>
      </div>
    </>
  );
}
