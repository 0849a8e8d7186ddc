import { Button, Menu } from "@mantine/core";
import type { Backup } from "../../api/types";
import { deleteBackup, patchBackup, runSchedule } from "../../api/writes";
import { ConfirmDialog, FormDialog, useDialog } from "../../forms/dialogs";
import { useForm } from "../../forms/useForm";
import { optional, optionalNumber } from "../../forms/values";
import { destinationOf } from "../../lib/backups";
import { DangerItem, MoreMenu } from "../../ui/MoreMenu";
import { Notice } from "../../ui/Notice";
import { Mono } from "../../ui/values";
import { TIMING_POINTERS, TimingFields } from "./TimingFields";

export function ScheduleActions({ schedule }: { schedule: Backup }) {
  const { open, dialog } = useDialog();
  const { name } = schedule.metadata;
  const { suspend, clusterName } = schedule.spec;
  const verb = suspend ? "Resume" : "Suspend";

  const runDialog = (
    <ConfirmDialog
      title={`Run ${name} now?`}
      submitLabel="Run now"
      request={() => runSchedule(schedule)}
    >
      <div>
        {clusterName} is backed up to <Mono>{destinationOf(schedule)}</Mono>.
        The run counts towards retention like any other.
      </div>
    </ConfirmDialog>
  );

  const suspendDialog = (
    <ConfirmDialog
      title={`${verb} ${name}?`}
      submitLabel={verb}
      request={() => patchBackup(schedule, { suspend: !suspend })}
    >
      <div>
        {suspend
          ? "Scheduled runs start again."
          : "No scheduled run starts until it is resumed."}
      </div>
    </ConfirmDialog>
  );

  const deleteDialog = (
    <ConfirmDialog
      title={`Delete ${name}?`}
      submitLabel="Delete schedule"
      danger
      typeName={{ noun: "cluster", name: clusterName }}
      request={() => deleteBackup(schedule)}
    >
      <Notice tone="warning" title={`It will back up ${clusterName} no more`}>
        The snapshots that it has stored are kept.
      </Notice>
    </ConfirmDialog>
  );

  return (
    <>
      <Button onClick={() => open(runDialog)}>Run now</Button>
      <Button
        variant="default"
        onClick={() => open(<EditSchedule schedule={schedule} />)}
      >
        Edit
      </Button>
      <MoreMenu>
        <Menu.Item onClick={() => open(suspendDialog)}>{verb}</Menu.Item>
        <DangerItem onClick={() => open(deleteDialog)}>Delete</DangerItem>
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
