import type { BackupStore } from "../../api/types";
import { act, patch, remove } from "../../api/writes";
import { BACKUP, KEYS } from "../../fields/backup";
import {
  ConfirmDialog,
  EditDialog,
  FormDialog,
  MessageDialog,
} from "../../forms/dialogs";
import { Input } from "../../forms/Input";
import { useForm } from "../../forms/useForm";
import { folderUrlOf } from "../../lib/backups";
import { unlessEmpty } from "../../lib/documents";
import { resourcePath } from "../../lib/resources";
import { useCache } from "../../live/FeedProvider";
import { LinkButton } from "../../ui/links";
import { Notice } from "../../ui/Notice";
import { KeyFields } from "../backups/DestinationFields";
import { BucketFields } from "./BucketFields";

type Props = { store: BackupStore };

/** Whether this is the Secret in which the API keeps what was sent with the store. */
const isSentAlong = (store: BackupStore, secret?: string) =>
  secret === `store.${store.metadata.name}.credentials`;

const holdsAgeKey = (store: BackupStore) =>
  isSentAlong(store, store.spec?.encryption?.identitySecret);

function EditStore({ store }: Props) {
  const form = useForm(store);
  const draft = form.draft.spec;
  const spec = draft && { ...draft, encryption: unlessEmpty(draft.encryption) };
  const moves =
    spec && store.spec && folderUrlOf(spec) !== folderUrlOf(store.spec);

  return (
    <EditDialog
      title={`Edit ${store.metadata.name}`}
      form={form}
      subject={store}
      spec={spec}
    >
      <BucketFields place={spec?.storageType ?? "S3"} />
      <Input
        field={BACKUP.recipient}
        required={spec?.encryption?.identitySecret !== undefined}
      />
      {moves && (
        <Notice tone="warning" title="Nothing is moved">
          What is stored in the present place cannot be restored until you copy
          it, or change this back.
        </Notice>
      )}
    </EditDialog>
  );
}

/** All that was sent with the store is replaced whole, so it is all asked for. */
function KeysDialog({ store }: Props) {
  const form = useForm<{ credentials?: Record<string, string> }>({});
  const { storageType = "S3", s3, encryption } = store.spec ?? {};
  const section = storageType === "GCS" ? "gcs" : "s3";
  const holdsCa = isSentAlong(store, s3?.caSecret);
  const mayTakeCa = section === "s3" && (holdsCa || !s3?.caSecret);
  const mayTakeAgeKey =
    encryption && (holdsAgeKey(store) || !encryption.identitySecret);
  const { credentials } = form.draft;

  return (
    <FormDialog
      title={`Replace the keys of ${store.metadata.name}`}
      submitLabel="Replace keys"
      form={form}
      subject={store}
      writes={() => [
        patch(store, {
          credentials,
          spec: { [section]: { credentialsSecret: null } },
        }),
      ]}
    >
      <div>
        The store is checked with them at once. Leave the old keys valid until
        it is Ready, and running restores have ended.
      </div>
      <KeyFields place={storageType} />
      {mayTakeCa && <Input field={KEYS.ca} required={holdsCa} />}
      {mayTakeAgeKey && (
        <Input field={KEYS.identity} required={holdsAgeKey(store)} />
      )}
      {holdsAgeKey(store) && (
        <Notice tone="warning">
          The age key that the store has now is replaced too, so enter it again.
        </Notice>
      )}
    </FormDialog>
  );
}

const RetryDialog = ({ store }: Props) => (
  <ConfirmDialog
    title={`Check ${store.metadata.name} now?`}
    submitLabel="Check now"
    write={act(store, "retry")}
  >
    Tapestry writes a small object, reads it, lists its folder and deletes it.
  </ConfirmDialog>
);

function DeleteDialog({ store }: Props) {
  const { name } = store.metadata;
  const title = `Delete ${name}?`;
  const policy = [...useCache().policies.values()].find(
    ({ spec }) => spec.backup?.storeName === name,
  );
  if (policy) {
    return (
      <MessageDialog
        title={title}
        action={
          <LinkButton to={resourcePath(policy)}>Open the policy</LinkButton>
        }
      >
        The policy {policy.metadata.name} backs up to it. Change that first.
      </MessageDialog>
    );
  }

  return (
    <ConfirmDialog
      title={title}
      submitLabel="Delete store"
      danger
      confirm={{ noun: "store", name }}
      write={remove(store)}
    >
      <Notice tone="warning" title="Every backup to it stops">
        What is in the bucket stays, but cannot be restored until a store of
        this name exists again.
      </Notice>
      {holdsAgeKey(store) && (
        <Notice tone="bad" title="Its age key is destroyed">
          Without a copy of that key, nothing in the bucket can be opened.
        </Notice>
      )}
    </ConfirmDialog>
  );
}

export const dialogsOf = (store: BackupStore) => ({
  edit: <EditStore store={store} />,
  keys: <KeysDialog store={store} />,
  retry: <RetryDialog store={store} />,
  delete: <DeleteDialog store={store} />,
});
