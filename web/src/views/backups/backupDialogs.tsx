import type { Backup } from "../../api/types";
import { act, patch, remove } from "../../api/writes";
import { BACKUP } from "../../fields/backup";
import { ConfirmDialog, FormDialog } from "../../forms/dialogs";
import { Input } from "../../forms/Input";
import { useForm } from "../../forms/useForm";
import { takenAt } from "../../lib/backups";
import { formatDateTime } from "../../lib/format";
import { hasEnded } from "../../lib/resources";
import { Notice } from "../../ui/Notice";
import { Mono } from "../../ui/values";

type Props = { backup: Backup };

function VerifyDialog({ backup }: Props) {
  const write = backup.spec.verify
    ? act(backup, "retry")
    : patch(backup, { spec: { verify: true } });
  return (
    <ConfirmDialog
      title={`Verify ${backup.metadata.name}?`}
      submitLabel="Verify"
      write={write}
    >
      Tapestry tests the backup by restoring it apart from the cluster, which is
      not touched.
    </ConfirmDialog>
  );
}

function Loss({ backup, purges }: Props & { purges: boolean }) {
  const path = backup.status?.storagePath;
  if (!path) {
    return hasEnded(backup) ? (
      <div>
        No snapshot was stored for this backup, so only its record is lost.
      </div>
    ) : (
      <div>The backup has not finished, and is stopped.</div>
    );
  }

  const title = purges
    ? "This snapshot will be lost for good"
    : "This point leaves the timeline";
  return (
    <>
      <Notice tone={purges ? "bad" : "warning"} title={title}>
        The snapshot of {formatDateTime(takenAt(backup))}{" "}
        {purges ? "is deleted from" : "stays at"} <Mono>{path}</Mono>.
      </Notice>
      <Input field={BACKUP.purge} />
    </>
  );
}

function DeleteDialog({ backup }: Props) {
  const form = useForm(backup);
  const { deletionPolicy } = form.draft.spec;

  function writes() {
    if (deletionPolicy === backup.spec.deletionPolicy) return [remove(backup)];
    return [patch(backup, { spec: { deletionPolicy } }), remove(form.draft)];
  }

  return (
    <FormDialog
      title={`Delete ${backup.metadata.name}?`}
      submitLabel="Delete backup"
      danger
      form={form}
      subject={backup}
      confirm={{ noun: "cluster", name: backup.spec.clusterName }}
      writes={writes}
    >
      <Loss backup={backup} purges={deletionPolicy === "Delete"} />
    </FormDialog>
  );
}

export const backupDialogsOf = (backup: Backup) => ({
  verify: <VerifyDialog backup={backup} />,
  delete: <DeleteDialog backup={backup} />,
});
