import { Button, Checkbox, Menu } from "@mantine/core";
import { Link } from "react-router";
import type { Backup } from "../../api/types";
import { deleteBackup, patchBackup, runSchedule } from "../../api/writes";
import { useCaller } from "../../auth/caller";
import { Confirm, FormDialog, NameCheck, useDialog } from "../../forms/dialogs";
import { useForm } from "../../forms/useForm";
import { optional, optionalNumber } from "../../forms/values";
import { destinationOf, isRestorable, takenAt } from "../../lib/backups";
import { moment } from "../../lib/format";
import { DangerItem, MoreMenu } from "../../ui/MoreMenu";
import { Notice } from "../../ui/Notice";
import { Mono } from "../../ui/values";
import { restorePath } from "./Timeline";
import { TIMING_POINTERS, TimingFields } from "./TimingFields";

export function BackupActions({ backup }: { backup: Backup }) {
  const { mayEdit, mayChange } = useCaller();
  const { open, dialog } = useDialog();
  const verify = (
    <Confirm
      title={`Verify ${backup.metadata.name}?`}
      submitLabel="Verify"
      request={() => patchBackup(backup, { verify: true })}
    >
      <div>
        Tapestry tests the backup by restoring it apart from the cluster, which
        is not touched.
      </div>
    </Confirm>
  );
  return (
    <>
      {isRestorable(backup) && mayEdit(backup.metadata.namespace) && (
        <Button component={Link} to={restorePath(backup)}>
          Restore
        </Button>
      )}
      {mayChange(backup) && isRestorable(backup) && !backup.spec.verify && (
        <Button variant="default" onClick={() => open(verify)}>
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
    if (deletionPolicy !== spec.deletionPolicy)
      await patchBackup(backup, { deletionPolicy });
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
            The snapshot of {moment(takenAt(backup))}{" "}
            {purge ? "is deleted from" : "stays at"}{" "}
            <Mono>{status.storagePath}</Mono>.
          </Notice>
          <Checkbox
            label="Delete the stored snapshot too"
            {...form.flag("purge")}
          />
        </>
      )}
      <NameCheck
        noun="cluster"
        name={spec.clusterName}
        {...form.text("typed")}
      />
    </FormDialog>
  );
}

export function ScheduleActions({ schedule }: { schedule: Backup }) {
  const { open, dialog } = useDialog();
  const { name } = schedule.metadata;
  const { suspend, clusterName } = schedule.spec;
  const verb = suspend ? "Resume" : "Suspend";
  const run = (
    <Confirm
      title={`Run ${name} now?`}
      submitLabel="Run now"
      request={() => runSchedule(schedule)}
    >
      <div>
        {clusterName} is backed up to <Mono>{destinationOf(schedule)}</Mono>.
        The run counts towards retention like any other.
      </div>
    </Confirm>
  );
  const toggle = (
    <Confirm
      title={`${verb} ${name}?`}
      submitLabel={verb}
      request={() => patchBackup(schedule, { suspend: !suspend })}
    >
      <div>
        {suspend
          ? "Scheduled runs start again."
          : "No scheduled run starts until it is resumed."}
      </div>
    </Confirm>
  );
  const remove = (
    <Confirm
      title={`Delete ${name}?`}
      submitLabel="Delete schedule"
      danger
      typeName={{ noun: "cluster", name: clusterName }}
      request={() => deleteBackup(schedule)}
    >
      <Notice tone="warning" title={`It will back up ${clusterName} no more`}>
        The snapshots that it has stored are kept.
      </Notice>
    </Confirm>
  );
  return (
    <>
      <Button onClick={() => open(run)}>Run now</Button>
      <Button
        variant="default"
        onClick={() => open(<EditSchedule schedule={schedule} />)}
      >
        Edit
      </Button>
      <MoreMenu>
        <Menu.Item onClick={() => open(toggle)}>{verb}</Menu.Item>
        <DangerItem onClick={() => open(remove)}>Delete</DangerItem>
      </MoreMenu>
      {dialog}
    </>
  );
}

function EditSchedule({ schedule }: { schedule: Backup }) {
  const { spec } = schedule;
  const { maxBackups = "", maxAge = "" } = spec.retentionPolicy ?? {};
  const form = useForm(
    {
      schedule: spec.schedule ?? "",
      timeZone: spec.timeZone ?? "",
      maxBackups: String(maxBackups),
      maxAge,
    },
    TIMING_POINTERS,
  );
  const { values } = form;
  const request = () =>
    patchBackup(schedule, {
      schedule: values.schedule.trim(),
      timeZone: optional(values.timeZone) ?? null,
      retentionPolicy: {
        maxBackups: optionalNumber(values.maxBackups) ?? null,
        maxAge: optional(values.maxAge) ?? null,
      },
    });
  return (
    <FormDialog
      title={`Edit ${schedule.metadata.name}`}
      submitLabel="Save"
      form={form}
      request={request}
    >
      <TimingFields field={form.text} />
      <Notice tone="neutral">
        Runs beyond these limits are deleted, with their snapshots. The newest
        good one is always kept.
      </Notice>
    </FormDialog>
  );
}
