import { Button, Checkbox } from "@mantine/core";
import { Link } from "react-router";
import type { Backup } from "../../api/types";
import { deleteBackup, patchBackup } from "../../api/writes";
import { useCaller } from "../../auth/caller";
import {
  ConfirmDialog,
  ConfirmNameField,
  FormDialog,
  useDialog,
} from "../../forms/dialogs";
import { useForm } from "../../forms/useForm";
import { isRestorable, takenAt } from "../../lib/backups";
import { formatDateTime } from "../../lib/format";
import { Notice } from "../../ui/Notice";
import { Mono } from "../../ui/values";
import { restorePath } from "./Timeline";

export function BackupActions({ backup }: { backup: Backup }) {
  const { mayEdit, mayChange } = useCaller();
  const { open, dialog } = useDialog();
  const restorable = isRestorable(backup);

  const verifyDialog = (
    <ConfirmDialog
      title={`Verify ${backup.metadata.name}?`}
      submitLabel="Verify"
      request={() => patchBackup(backup, { verify: true })}
    >
      <div>
        Tapestry tests the backup by restoring it apart from the cluster, which
        is not touched.
      </div>
    </ConfirmDialog>
  );

  return (
    <>
      {restorable && mayEdit(backup.metadata.namespace) && (
        <Button component={Link} to={restorePath(backup)}>
          Restore
        </Button>
      )}
      {mayChange(backup) && restorable && !backup.spec.verify && (
        <Button variant="default" onClick={() => open(verifyDialog)}>
          Verify
        </Button>
      )}
      {mayChange(backup) && (
        <Button
          variant="default"
          onClick={() => open(<DeleteBackup backup={backup} />)}
        >
          Delete
        </Button>
      )}
      {dialog}
    </>
  );
}

function DeleteBackup({ backup }: { backup: Backup }) {
  const { metadata, spec, status } = backup;
  const form = useForm({ typed: "", purge: spec.deletionPolicy === "Delete" });
  const { typed, purge } = form.values;

  const request = async () => {
    const deletionPolicy = purge ? "Delete" : "Retain";
    if (deletionPolicy !== spec.deletionPolicy) {
      await patchBackup(backup, { deletionPolicy });
    }
    return deleteBackup(backup);
  };

  return (
    <FormDialog
      title={`Delete ${metadata.name}?`}
      submitLabel="Delete backup"
      danger
      form={form}
      disabled={typed.trim() !== spec.clusterName}
      request={request}
    >
      {!status?.storagePath ? (
        <div>
          Nothing has been stored for this backup, so only its record is lost.
        </div>
      ) : (
        <>
          <Notice
            tone={purge ? "bad" : "warning"}
            title={
              purge
                ? "This snapshot will be lost for good"
                : "This point leaves the timeline"
            }
          >
            The snapshot of {formatDateTime(takenAt(backup))}{" "}
            {purge ? "is deleted from" : "stays at"}{" "}
            <Mono>{status.storagePath}</Mono>.
          </Notice>
          <Checkbox
            label="Delete the stored snapshot too"
            {...form.flag("purge")}
          />
        </>
      )}
      <ConfirmNameField
        noun="cluster"
        name={spec.clusterName}
        {...form.text("typed")}
      />
    </FormDialog>
  );
}
