/** Backups as a list of points in time that can be restored, newest first. */

import { Button, Group } from "@mantine/core";
import { Archive } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import type { Backup } from "../../api/types";
import { useCaller } from "../../auth/caller";
import { clusterKeyOf, isRestorable, takenAt } from "../../lib/backups";
import {
  formatBytes,
  formatDateTime,
  formatNumber,
  toSentence,
} from "../../lib/format";
import {
  newestFirst,
  resourcePath,
  statusMessageOf,
} from "../../lib/resources";
import { Panel } from "../../ui/layout";
import { usePaged } from "../../ui/paging";
import { Empty } from "../../ui/states";
import { displayStatusOf, PhasePill } from "../../ui/status";
import { ToneIcon } from "../../ui/tones";
import { Meter, ProgressMeter, Time } from "../../ui/values";
import { VerificationPill } from "./VerificationPill";

export const restorePath = ({ metadata }: Backup) =>
  `/new/restore/${metadata.namespace}?backup=${metadata.name}`;

export function Timeline({
  backups,
  nameClusters,
  actions,
}: {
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
    <Panel title="Timeline" actions={actions} flush>
      {backups.length === 0 && (
        <Empty icon={Archive} title="No backups yet">
          Each backup is a point on this timeline that can be restored.
        </Empty>
      )}
      <ol className="rows timeline">
        {shown.map((backup) => (
          <TimelineRow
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

function TimelineRow({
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
  const { tone } = displayStatusOf(backup);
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
            <PhasePill resource={backup} />
          )}
        </Group>
        <div className="muted small">
          <Time at={takenAt(backup)} /> · {facts.filter(Boolean).join(" · ")}
        </div>
        {!restorable && (
          <div className="small">{toSentence(statusMessageOf(backup))}</div>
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
              to={restorePath(backup)}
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
