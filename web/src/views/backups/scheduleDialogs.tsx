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

const SuspendDialog = ({ schedule }: Props) => (
  <ConfirmDialog
    title={`Suspend ${schedule.metadata.name}?`}
    submitLabel="Suspend"
    disabled={schedule.spec.suspend}
    write={patch(schedule, { spec: { suspend: true } })}
  >
    <div>
      {schedule.spec.suspend
        ? "It is suspended already."
        : "No scheduled run starts until it is resumed."}
      {schedule.spec.continuous &&
        " That does not stop the recording of writes."}
    </div>
  </ConfirmDialog>
);

const ResumeDialog = ({ schedule }: Props) => (
  <ConfirmDialog
    title={`Resume ${schedule.metadata.name}?`}
    submitLabel="Resume"
    disabled={!schedule.spec.suspend}
    write={patch(schedule, { spec: { suspend: false } })}
  >
    {schedule.spec.suspend
      ? "Scheduled runs start again."
      : "It is not suspended."}
  </ConfirmDialog>
);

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
  resume: <ResumeDialog schedule={schedule} />,
  delete: <DeleteDialog schedule={schedule} />,
});
