import { Button, Group } from "@mantine/core";
import { Archive } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import type { Backup } from "../../api/types";
import { useCaller } from "../../auth/caller";
import {
  clusterKeyOf,
  isRestorable,
  takenAt,
  verificationOf,
} from "../../lib/backups";
import { bytes, moment, number, sentence } from "../../lib/format";
import { causeOf, newestFirst, viewOf } from "../../lib/resources";
import { Panel } from "../../ui/layout";
import { usePaged } from "../../ui/paging";
import { Empty } from "../../ui/states";
import { PhasePill, standingOf } from "../../ui/status";
import { Pill, ToneIcon } from "../../ui/tones";
import { Meter, Time, WorkDone } from "../../ui/values";

export const restorePath = ({ metadata }: Backup) =>
  `/new/restore/${metadata.namespace}?backup=${metadata.name}`;

const VERIFICATIONS = {
  verified: ["good", "Verified"],
  failed: ["bad", "Verification failed"],
  pending: ["busy", "Verifying"],
  none: ["neutral", "Not verified"],
} as const;

export function VerificationPill({ backup }: { backup: Backup }) {
  const [tone, label] = VERIFICATIONS[verificationOf(backup)];
  return (
    <Pill tone={tone} plain>
      {label}
    </Pill>
  );
}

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
          <Point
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

function Point({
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
  const [tone, good] = [standingOf(backup)[0], isRestorable(backup)];
  const facts = [
    nameCluster && clusterKeyOf(backup),
    metadata.name,
    status.etcdRevision !== undefined &&
      `revision ${number(status.etcdRevision)}`,
  ];
  return (
    <li className="row" data-tone={tone}>
      <ToneIcon tone={tone} />
      <div className="row-main">
        <Group gap="xs" style={{ rowGap: 2 }}>
          <Link className="name" to={viewOf(backup)}>
            {moment(takenAt(backup))}
          </Link>
          {good ? (
            <VerificationPill backup={backup} />
          ) : (
            <PhasePill resource={backup} />
          )}
        </Group>
        <div className="muted small">
          <Time at={takenAt(backup)} /> · {facts.filter(Boolean).join(" · ")}
        </div>
        {!good && <div className="small">{sentence(causeOf(backup))}</div>}
      </div>
      {status.progress && !good && <WorkDone progress={status.progress} />}
      {status.backupSize !== undefined && good && (
        <Meter
          label="Size against the largest shown"
          share={status.backupSize / largest}
        >
          {bytes(status.backupSize)}
        </Meter>
      )}
      {mayRestore && (
        <div className="timeline-action">
          {good && (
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
