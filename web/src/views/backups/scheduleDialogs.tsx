import type { Backup } from "../../api/types";
import { act, patch, remove } from "../../api/writes";
import { ConfirmDialog } from "../../forms/dialogs";
import { destinationOf } from "../../lib/backups";
import { Notice } from "../../ui/Notice";
import { Mono } from "../../ui/values";
import { EditSchedule } from "./EditSchedule";

type Props = { schedule: Backup };

const RunDialog = ({ schedule }: Props) => (
  <ConfirmDialog
    title={`Run ${schedule.metadata.name} now?`}
    submitLabel="Run now"
    write={act(schedule, "run")}
  >
    <div>
      {schedule.spec.clusterName} is backed up to{" "}
      <Mono>{destinationOf(schedule)}</Mono>. The run counts towards retention
      like any other.
    </div>
  </ConfirmDialog>
);

const RetryDialog = ({ schedule }: Props) => (
  <ConfirmDialog
    title={`Check the store of ${schedule.metadata.name} again?`}
    submitLabel="Check again"
    write={act(schedule, "retry")}
  >
    A Job begins an upload with the present keys, and aborts it.
  </ConfirmDialog>
);

function SuspendDialog({ schedule }: Props) {
  const { suspend = false, continuous } = schedule.spec;
  const verb = suspend ? "Resume" : "Suspend";
  return (
    <ConfirmDialog
      title={`${verb} ${schedule.metadata.name}?`}
      submitLabel={verb}
      write={patch(schedule, { spec: { suspend: !suspend } })}
    >
      <div>
        {suspend
          ? "Scheduled runs start again."
          : "No scheduled run starts until it is resumed."}
        {continuous && " Writes are recorded either way."}
      </div>
    </ConfirmDialog>
  );
}

function DeleteDialog({ schedule }: Props) {
  const { clusterName, continuous } = schedule.spec;
  return (
    <ConfirmDialog
      title={`Delete ${schedule.metadata.name}?`}
      submitLabel="Delete schedule"
      danger
      confirm={{ noun: "cluster", name: clusterName }}
      write={remove(schedule)}
    >
      <Notice tone="warning" title={`It will back up ${clusterName} no more`}>
        Its runs and their snapshots are kept, and nothing prunes them from then
        on.
        {continuous &&
          " Its log of writes stays in the store, but leaves the cluster's timeline."}
      </Notice>
    </ConfirmDialog>
  );
}

export const scheduleDialogsOf = (schedule: Backup) => ({
  edit: <EditSchedule schedule={schedule} />,
  run: <RunDialog schedule={schedule} />,
  retry: <RetryDialog schedule={schedule} />,
  suspend: <SuspendDialog schedule={schedule} />,
  delete: <DeleteDialog schedule={schedule} />,
});
