import { useParams } from "react-router";
import type { Backup } from "../../api/types";
import { useCaller } from "../../auth/caller";
import { isRestorable, isSchedule, verificationOf } from "../../lib/backups";
import { keyOf } from "../../lib/resources";
import { backupRestorePath } from "../../lib/restores";
import { useCache } from "../../live/FeedProvider";
import { DialogButton, MoreMenu } from "../../ui/actions";
import { LinkButton } from "../../ui/links";
import { TargetLink } from "../../ui/values";
import { MissingResource } from "../errorPages";
import { ResourcePage } from "../ResourcePage";
import { BackupSummary, ScheduleSummary } from "./BackupSummary";
import { backupDialogsOf } from "./backupDialogs";
import { scheduleDialogsOf } from "./scheduleDialogs";

export default function BackupPage() {
  const { namespace, name = "" } = useParams();
  const backup = useCache().backups.get(keyOf({ namespace, name }));
  if (!backup)
    return <MissingResource target={{ kind: "EtcdBackup", namespace, name }} />;

  const scheduled = isSchedule(backup);
  const cluster = {
    kind: "EtcdCluster",
    namespace,
    name: backup.spec.clusterName,
  };

  return (
    <ResourcePage
      key={backup.metadata.id}
      resource={backup}
      back={{ to: "/backups", label: "Backups" }}
      subtitle={
        <>
          {scheduled ? "Backup schedule" : "Backup"} of{" "}
          <TargetLink target={cluster} />
        </>
      }
      actions={
        scheduled ? (
          <ScheduleActions schedule={backup} />
        ) : (
          <BackupActions backup={backup} />
        )
      }
      tabs={{
        Summary: scheduled ? (
          <ScheduleSummary schedule={backup} />
        ) : (
          <BackupSummary backup={backup} />
        ),
      }}
      dialogs={scheduled ? scheduleDialogsOf(backup) : backupDialogsOf(backup)}
    />
  );
}

function ScheduleActions({ schedule }: { schedule: Backup }) {
  if (!useCaller().mayChange(schedule)) return null;
  return (
    <>
      <DialogButton dialog="run" variant="filled">
        Run now
      </DialogButton>
      <DialogButton dialog="edit">Edit</DialogButton>
      <MoreMenu
        items={
          schedule.spec.suspend ? { resume: "Resume" } : { suspend: "Suspend" }
        }
        remove="Delete"
      />
    </>
  );
}

function BackupActions({ backup }: { backup: Backup }) {
  const { mayEdit, mayChange } = useCaller();
  const restorable = isRestorable(backup);
  const isUnproven = ["none", "failed"].includes(verificationOf(backup));

  return (
    <>
      {restorable && mayEdit(backup.metadata.namespace) && (
        <LinkButton variant="filled" to={backupRestorePath(backup)}>
          Restore
        </LinkButton>
      )}
      {mayChange(backup) && restorable && isUnproven && (
        <DialogButton dialog="verify">Verify</DialogButton>
      )}
      {mayChange(backup) && <DialogButton dialog="delete">Delete</DialogButton>}
    </>
  );
}
