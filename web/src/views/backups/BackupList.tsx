/** Backups as a list of points in time that can be restored, newest first. */

import { Button, Group } from "@mantine/core";
import { Archive } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import type { Backup } from "../../api/types";
import { useCaller } from "../../auth/caller";
import { statusOf } from "../../findings/status";
import { clusterKeyOf, isRestorable, takenAt } from "../../lib/backups";
import { useNow } from "../../lib/clock";
import { formatBytes, formatDateTime, formatNumber } from "../../lib/format";
import {
  newestFirst,
  resourcePath,
  statusMessageOf,
} from "../../lib/resources";
import { backupRestorePath } from "../../lib/restores";
import { Panel } from "../../ui/layout";
import { usePaged } from "../../ui/paging";
import { Empty } from "../../ui/states";
import { StatusPill, useUnsaid } from "../../ui/status";
import { ToneIcon } from "../../ui/tones";
import { Meter, ProgressMeter, Time } from "../../ui/values";
import { VerificationPill } from "./VerificationPill";

export function BackupList({
  title,
  backups,
  nameClusters,
  actions,
}: {
  title: string;
  backups: Backup[];
  nameClusters?: boolean;
  actions?: ReactNode;
}) {
  const { shown, pager } = usePaged(backups.toSorted(newestFirst(takenAt)), 20);
  const largest = Math.max(
    1,
    ...shown.map((backup) => backup.status?.backupSize ?? 0),
  );

  return (
    <Panel title={title} actions={actions} flush>
      {backups.length === 0 && (
        <Empty icon={Archive} title="No backups yet">
          Each is a point in time that can be restored.
        </Empty>
      )}
      <ol className="rows timeline">
        {shown.map((backup) => (
          <BackupRow
            key={backup.metadata.id}
            backup={backup}
            largest={largest}
            nameCluster={nameClusters}
          />
        ))}
      </ol>
      {pager}
    </Panel>
  );
}

function BackupRow({
  backup,
  largest,
  nameCluster,
}: {
  backup: Backup;
  largest: number;
  nameCluster?: boolean;
}) {
  const { metadata, status = {} } = backup;
  const mayRestore = useCaller().mayEdit(metadata.namespace);
  const { tone } = statusOf(backup, useNow());
  const unsaid = useUnsaid();
  const restorable = isRestorable(backup);
  const facts = [
    nameCluster && clusterKeyOf(backup),
    metadata.name,
    status.etcdRevision !== undefined &&
      `revision ${formatNumber(status.etcdRevision)}`,
  ];

  return (
    <li className="row" data-tone={tone}>
      <ToneIcon tone={tone} />
      <div className="row-main">
        <Group gap="xs" style={{ rowGap: 2 }}>
          <Link className="name" to={resourcePath(backup)}>
            {formatDateTime(takenAt(backup))}
          </Link>
          {restorable ? (
            <VerificationPill backup={backup} />
          ) : (
            <StatusPill resource={backup} />
          )}
        </Group>
        <div className="muted small">
          <Time at={takenAt(backup)} /> · {facts.filter(Boolean).join(" · ")}
        </div>
        {!restorable && (
          <div className="small">{unsaid(statusMessageOf(backup))}</div>
        )}
      </div>
      {status.progress && !restorable && (
        <ProgressMeter progress={status.progress} />
      )}
      {status.backupSize !== undefined && restorable && (
        <Meter
          label="Size against the largest shown"
          share={status.backupSize / largest}
        >
          {formatBytes(status.backupSize)}
        </Meter>
      )}
      {mayRestore && (
        <div className="timeline-action">
          {restorable && (
            <Button
              component={Link}
              to={backupRestorePath(backup)}
              size="xs"
              variant="default"
              aria-label={`Restore ${metadata.name}`}
            >
              Restore
            </Button>
          )}
        </div>
      )}
    </li>
  );
}
