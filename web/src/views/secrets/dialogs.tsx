import type { Resource, Secret } from "../../api/types";
import { putSecret, remove } from "../../api/writes";
import { ConfirmDialog, FormDialog } from "../../forms/dialogs";
import { useForm } from "../../forms/useForm";
import { formatCount } from "../../lib/format";
import { Notice } from "../../ui/Notice";
import { ValuesInput, valuesOf } from "./ValuesInput";

interface Props {
  secret: Secret;
  usedBy: Resource[];
}

const holdsAgeKey = ({ keys }: Secret) => keys.includes("identity");

const AgeKeyLoss = () => (
  <Notice tone="bad" title="It holds an age key">
    Without a copy of that key, the backups that were encrypted to it cannot be
    opened.
  </Notice>
);

export function ReplaceDialog({ secret }: Props) {
  const { namespace = "", name } = secret.metadata;
  const form = useForm({
    local: { entries: secret.keys.map((key) => ({ key, value: "" })) },
  });
  const values = valuesOf(form.draft.local.entries);

  return (
    <FormDialog
      title={`Replace the values of ${name}`}
      submitLabel="Replace values"
      form={form}
      subject={secret}
      confirm={holdsAgeKey(secret) ? { noun: "Secret", name } : undefined}
      writes={() => [putSecret({ namespace, name, values, seen: secret })]}
    >
      <div>
        The present values cannot be read, so enter all of them. A key that you
        remove is deleted.
      </div>
      {holdsAgeKey(secret) && <AgeKeyLoss />}
      <ValuesInput />
    </FormDialog>
  );
}

export function DeleteDialog({ secret, usedBy }: Props) {
  const { name } = secret.metadata;
  return (
    <ConfirmDialog
      title={`Delete ${name}?`}
      submitLabel="Delete Secret"
      danger
      confirm={{ noun: "Secret", name }}
      write={remove(secret)}
    >
      {holdsAgeKey(secret) && <AgeKeyLoss />}
      {usedBy.length > 0 && (
        <Notice
          tone="warning"
          title={`It is named by ${formatCount(usedBy.length, "resource")}`}
        >
          Backups that need it can then be neither taken nor restored.
        </Notice>
      )}
      <div>Its values cannot be brought back.</div>
    </ConfirmDialog>
  );
}
