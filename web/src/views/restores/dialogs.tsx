import type { Restore } from "../../api/types";
import { act, remove } from "../../api/writes";
import { ConfirmDialog, MessageDialog } from "../../forms/dialogs";
import { canBeCancelled, hasSwitched, wasCancelled } from "../../lib/restores";
import { UndoButton } from "./UndoButton";

type Props = { restore: Restore };

const WHAT_A_CANCEL_LEAVES = {
  New: "The cluster that it has begun is deleted. Once that has its data, it is too late.",
  Replace:
    "The cluster keeps its data. Once the restore has switched, it is too late, and this page then says so.",
  Merge: "Keys that it has already written stay as they are now.",
};

export function CancelDialog({ restore }: Props) {
  const { name } = restore.metadata;
  if (wasCancelled(restore))
    return (
      <MessageDialog title={`${name} is cancelled`}>
        Nothing more is restored.
      </MessageDialog>
    );
  if (!canBeCancelled(restore)) {
    return (
      <MessageDialog
        title="Too late to cancel"
        action={<UndoButton restore={restore} />}
      >
        {hasSwitched(restore)
          ? `${name} has switched to the restored data.`
          : `${name} has ended.`}
      </MessageDialog>
    );
  }

  return (
    <ConfirmDialog
      title={`Cancel ${name}?`}
      submitLabel="Cancel restore"
      danger
      write={act(restore, "cancel")}
    >
      {restore.spec.dryRun
        ? "A preview changes nothing."
        : WHAT_A_CANCEL_LEAVES[restore.spec.restoreType]}
    </ConfirmDialog>
  );
}

export function DeleteDialog({ restore }: Props) {
  // Deleting it now would cancel it, and lose the record if that came too late.
  if (canBeCancelled(restore)) return <CancelDialog restore={restore} />;
  const claim = restore.status?.undoClaim;

  return (
    <ConfirmDialog
      title={`Delete ${restore.metadata.name}?`}
      submitLabel="Delete record"
      danger
      write={remove(restore)}
    >
      <div>
        Only the record of this restore is lost. The cluster stays as it is.
        {claim &&
          ` While the earlier data is kept, it can still be restored from ${claim}, on the cluster's Recovery tab.`}
      </div>
    </ConfirmDialog>
  );
}
