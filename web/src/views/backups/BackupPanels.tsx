import { CalendarClock } from "lucide-react";
import type { Backup, Restore } from "../../api/types";
import { useCaller } from "../../auth/caller";
import { clusterKeyOf, destinationOf, isSchedule } from "../../lib/backups";
import { byName, newestFirst, pathOf } from "../../lib/resources";
import { describeSource } from "../../lib/restores";
import { useCache } from "../../live/FeedProvider";
import { DataTable } from "../../ui/DataTable";
import { Panel } from "../../ui/layout";
import { LinkButton } from "../../ui/links";
import { Empty } from "../../ui/states";
import { StatusCell, StatusPill } from "../../ui/status";
import { Mono, NameCell, Time } from "../../ui/values";
import { BackupList } from "./BackupList";

const RESTORE_KINDS = {
  New: "As a new cluster",
  Replace: "In place",
  Merge: "Some keys",
};

/** Schedules, backups and restores: of one cluster, which may be gone, or of all. */
export function BackupPanels({ clusterKey }: { clusterKey?: string }) {
  const cache = useCache();
  const wanted = (item: Backup | Restore) =>
    !clusterKey || clusterKeyOf(item) === clusterKey;
  const backups = [...cache.backups.values()].filter(wanted);
  const schedules = backups.filter(isSchedule).sort(byName);
  const restores = [...cache.restores.values()]
    .filter(wanted)
    .sort(newestFirst((restore) => restore.metadata.creationTimestamp));

  return (
    <>
      <Panel
        title="Schedules"
        actions={
          <FormLink
            label="Add a schedule"
            form="schedule"
            clusterKey={clusterKey}
          />
        }
        flush
      >
        {schedules.length > 0 ? (
          <Schedules schedules={schedules} />
        ) : (
          <Empty icon={CalendarClock} title="No schedules">
            A schedule backs a cluster up by itself, and deletes the runs that
            are no longer wanted.
          </Empty>
        )}
      </Panel>
      <BackupList
        title="Snapshots"
        backups={backups.filter((backup) => !isSchedule(backup))}
        nameClusters={!clusterKey}
        actions={
          <FormLink
            label="Take a backup"
            form="backup"
            clusterKey={clusterKey}
          />
        }
      />
      {restores.length > 0 && <Restores restores={restores} />}
    </>
  );
}

/** Leads to a form about the cluster; with none, the form asks which. */
function FormLink({
  label,
  form,
  clusterKey,
}: {
  label: string;
  form: string;
  clusterKey?: string;
}) {
  const { mayEdit, editsSomewhere } = useCaller();
  const metadata = useCache().clusters.get(clusterKey ?? "")?.metadata;
  const isOffered = clusterKey
    ? metadata && mayEdit(metadata.namespace) && !metadata.deletionTimestamp
    : editsSomewhere;
  if (!isOffered) return null;

  return (
    <LinkButton
      size="xs"
      to={pathOf(["new", form, metadata?.namespace, metadata?.name])}
    >
      {label}
    </LinkButton>
  );
}

const nameCell = (item: Backup | Restore) => (
  <NameCell resource={item} detail={clusterKeyOf(item)} />
);

function Schedules({ schedules }: { schedules: Backup[] }) {
  return (
    <DataTable
      label="Schedules"
      rows={schedules}
      rowKey={(schedule) => schedule.metadata.id}
      columns={{
        Name: nameCell,
        Status: (schedule) => <StatusCell resource={schedule} />,
        When: ({ spec }) => (
          <>
            <Mono>{spec.schedule}</Mono>
            <div className="muted small">
              {spec.timeZone ?? "UTC"}
              {spec.continuous && ", and every write"}
            </div>
          </>
        ),
        "Next run": ({ spec, status }) =>
          status?.nextRunTime && !spec.suspend ? (
            <Time at={status.nextRunTime} />
          ) : undefined,
        "Last success": ({ status }) =>
          status?.lastSuccessTime ? (
            <Time at={status.lastSuccessTime} />
          ) : (
            "None"
          ),
        Destination: destinationOf,
      }}
    />
  );
}

function Restores({ restores }: { restores: Restore[] }) {
  return (
    <Panel title="Restores" flush>
      <DataTable
        label="Restores"
        rows={restores}
        rowKey={(restore) => restore.metadata.id}
        columns={{
          Name: nameCell,
          Status: (restore) => <StatusPill resource={restore} />,
          Kind: ({ spec }) =>
            spec.dryRun ? "Preview" : RESTORE_KINDS[spec.restoreType],
          From: describeSource,
          Requested: ({ metadata }) => <Time at={metadata.creationTimestamp} />,
        }}
      />
    </Panel>
  );
}
