/** What the form of a new backup and the dialog that edits a schedule share. */

import { useSecrets } from "../../api/queries";
import { BACKUP } from "../../fields/backup";
import { Advanced, Input } from "../../forms/Input";
import type { FormOf } from "../../forms/useForm";
import { keyWrites } from "./destination";
import { type Draft, specOf } from "./draft";

export function EncryptionFields({ draft }: { draft: Draft }) {
  const namesPrivateKey = draft.spec.encryption?.identitySecret !== undefined;
  return (
    <Advanced label="Encryption">
      <Input field={BACKUP.recipient} required={namesPrivateKey} />
      <Input field={BACKUP.identitySecret} />
    </Advanced>
  );
}

/** Gives a function that makes the write of the keys that were typed, if any were. */
export function useKeyWrites({ draft }: FormOf<Draft>) {
  const namespace = draft.metadata.namespace ?? "";
  const secrets = useSecrets(namespace).data ?? [];
  return () =>
    keyWrites({
      namespace,
      root: "/spec",
      destination: specOf(draft),
      choices: draft,
      secrets,
    });
}
