/** The first tab of a backup, and of a schedule. */

import { Link } from "react-router";
import type { Backup } from "../../api/types";
import {
  clusterKeyOf,
  describeRetention,
  destinationOf,
  isRestorable,
  isRunOf,
  keysSecretOf,
  scheduleOf,
} from "../../lib/backups";
import {
  formatBytes,
  formatCount,
  formatNumber,
  formatSpan,
} from "../../lib/format";
import { pathOf } from "../../lib/resources";
import { useCache } from "../../live/FeedProvider";
import { Conditions } from "../../ui/Conditions";
import { Facts, Panel } from "../../ui/layout";
import { Notice } from "../../ui/Notice";
import { Mono, TargetLink, Time } from "../../ui/values";
import { BackupList } from "./BackupList";
import { NextRuns } from "./NextRuns";
import { VerificationPill } from "./VerificationPill";

function describeFormat({ spec }: Backup): string {
  const compression = spec.compression ? "Compressed" : "Not compressed";
  // A tenant cannot read the store's spec.
  if (spec.storeName && !spec.encryption)
    return `${compression}, encrypted if the store has a key`;
  return `${compression}, ${spec.encryption ? "encrypted" : "not encrypted"}`;
}

function accessFacts({ metadata: { namespace }, spec }: Backup) {
  const secret = (name?: string) =>
    name && <TargetLink short target={{ kind: "Secret", namespace, name }} />;
  const bucket = spec.s3 ?? spec.gcs;
  return {
    Endpoint: bucket?.endpoint && <Mono>{bucket.endpoint}</Mono>,
    "Secret with the keys": secret(keysSecretOf(spec)),
    "Service account": bucket?.serviceAccountName,
    "Secret with the private key": secret(spec.encryption?.identitySecret),
  };
}

export function BackupSummary({ backup }: { backup: Backup }) {
  const { metadata, status = {} } = backup;
  const { backupSize, etcdRevision, startTime, sha256 } = status;
  const schedule = scheduleOf(backup);

  return (
    <div className="columns">
      <Conditions resource={backup} />
      <Panel title="Details">
        <Facts
          facts={{
            Taken: startTime && <Time at={startTime} exact />,
            Took: formatSpan(startTime, status.completionTime),
            Size: backupSize !== undefined && formatBytes(backupSize),
            Verification: isRestorable(backup) && (
              <VerificationPill backup={backup} />
            ),
            Revision: etcdRevision !== undefined && formatNumber(etcdRevision),
            "etcd version": status.etcdVersion,
            Schedule: schedule && (
              <TargetLink
                short
                target={{
                  kind: "EtcdBackup",
                  namespace: metadata.namespace,
                  name: schedule,
                }}
              />
            ),
            Format: describeFormat(backup),
            Location: (
              <Mono>{status.storagePath ?? destinationOf(backup)}</Mono>
            ),
            ...accessFacts(backup),
            "SHA-256": sha256 && <Mono>{sha256}</Mono>,
          }}
        />
      </Panel>
    </div>
  );
}

export function ScheduleSummary({ schedule }: { schedule: Backup }) {
  const { metadata, spec, status = {} } = schedule;
  const namesakes = [...useCache().backups.values()].filter(
    (run) =>
      run.metadata.namespace === metadata.namespace &&
      scheduleOf(run) === metadata.name,
  );
  const runs = namesakes.filter((run) => isRunOf(schedule, run));
  const orphans = status.scheduleID ? namesakes.length - runs.length : 0;
  const allBackups = pathOf(["backups"], { cluster: clusterKeyOf(schedule) });

  return (
    <>
      <div className="columns">
        <NextRuns schedule={schedule} />
        <Panel title="Details">
          <Facts
            facts={{
              "Cron line": <Mono>{spec.schedule}</Mono>,
              "Time zone": spec.timeZone ?? "UTC",
              Retention: describeRetention(spec.retentionPolicy),
              "Every write": spec.continuous && (
                <Link to={allBackups}>See the timeline</Link>
              ),
              "Last success": status.lastSuccessTime ? (
                <Time at={status.lastSuccessTime} />
              ) : (
                "None"
              ),
              Destination: <Mono>{destinationOf(schedule)}</Mono>,
              ...accessFacts(schedule),
              Format: describeFormat(schedule),
              Verification: spec.verify ? "Each run is verified" : "Off",
            }}
          />
        </Panel>
      </div>
      <Conditions resource={schedule} />
      <BackupList title="Runs" backups={runs} />
      {orphans > 0 && (
        <Notice tone="neutral">
          An earlier schedule of this name has left{" "}
          {formatCount(orphans, "run")}, which this one does not prune.{" "}
          <Link to={allBackups}>See all backups of the cluster</Link>.
        </Notice>
      )}
    </>
  );
}
