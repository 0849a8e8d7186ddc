import type { Backup } from "../../api/types";
import { act, check, patch } from "../../api/writes";
import { BACKUP } from "../../fields/backup";
import { FormDialog } from "../../forms/dialogs";
import { Advanced, Input } from "../../forms/Input";
import { useForm } from "../../forms/useForm";
import { clusterKeyOf } from "../../lib/backups";
import { differences, isWithin, mergePatch } from "../../lib/documents";
import { falseCondition } from "../../lib/resources";
import { useCache } from "../../live/FeedProvider";
import { Notice } from "../../ui/Notice";
import { EncryptionFields, useKeyWrites } from "./BackupFields";
import { DestinationFields } from "./DestinationFields";
import { typesKeys } from "./destination";
import { draftOf, specOf } from "./draft";
import { TimingFields } from "./TimingFields";

export function EditSchedule({ schedule }: { schedule: Backup }) {
  const { namespace = "", name } = schedule.metadata;
  const cluster = useCache().clusters.get(clusterKeyOf(schedule));
  const form = useForm(draftOf({ namespace, name }, schedule.spec));
  const keyWrites = useKeyWrites(form);
  const spec = specOf(form.draft);
  const changes = differences(schedule.spec, spec);
  const changesRetention = changes.some(({ pointer }) =>
    isWithin(pointer, "/retentionPolicy"),
  );
  const stopsRecording = schedule.spec.continuous && !spec.continuous;

  function writes() {
    const keys = keyWrites();
    // New keys in the same Secret change no setting, so nothing would try them.
    const trial = cluster && keys.length > 0 ? [act(schedule, "retry")] : [];
    if (changes.length === 0) return [...keys, ...trial];
    const change = patch(schedule, { spec: mergePatch(schedule.spec, spec) });
    return keys.length > 0 ? [check(change), ...keys, change] : [change];
  }

  return (
    <FormDialog
      title={`Edit ${name}`}
      submitLabel="Save"
      form={form}
      subject={schedule}
      disabled={
        changes.length === 0 &&
        !typesKeys(form.draft) &&
        !form.hasUnreadableEdit
      }
      writes={writes}
    >
      <TimingFields form={form} root="/spec" />
      <Input field={BACKUP.verify} />
      <Input field={BACKUP.compression} />
      <Advanced
        label="Destination and keys"
        isOpen={falseCondition(schedule, "Ready") !== undefined}
      >
        <DestinationFields
          form={form}
          namespace={namespace}
          root="/spec"
          isOnHost={!cluster?.spec.placement}
        />
      </Advanced>
      <EncryptionFields draft={form.draft} />
      {changesRetention && (
        <Notice tone="warning">
          Runs beyond these limits are deleted at once, with their snapshots.
          The newest good one is always kept.
        </Notice>
      )}
      {stopsRecording && (
        <Notice tone="warning">
          Later writes can then be restored only as far as a run has them.
        </Notice>
      )}
    </FormDialog>
  );
}
