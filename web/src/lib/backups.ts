/**
 * Facts about backups. A schedule is an EtcdBackup too: one with
 * `spec.schedule`.
 */

import type { Backup, Cluster, Schemas } from "../api/types";
import { conditionOf, keyOf, phaseOf } from "./resources";

export const isSchedule = (backup: Backup) =>
  backup.spec.schedule !== undefined;

/** The name of the schedule that this backup is a run of. */
export const scheduleOf = (backup: Backup) =>
  backup.metadata.labels["tapestry.io/schedule"];

/** Whether a run is this schedule's, and not an earlier one's of its name. */
export function isRunOf(schedule: Backup, run: Backup): boolean {
  const id = schedule.status?.scheduleID;
  return (
    id !== undefined && run.metadata.labels["tapestry.io/schedule-id"] === id
  );
}

export const takenAt = (backup: Backup) =>
  backup.status?.startTime ?? backup.metadata.creationTimestamp;

export const isRestorable = (backup: Backup) => phaseOf(backup) === "Completed";

/** A backup, a restore or a user. */
interface OfCluster {
  metadata: { namespace?: string };
  spec: { clusterName: string };
}

export const clusterKeyOf = ({ metadata, spec }: OfCluster) =>
  keyOf({ namespace: metadata.namespace, name: spec.clusterName });

export const belongsTo = (cluster: Cluster) => (item: OfCluster) =>
  clusterKeyOf(item) === keyOf(cluster.metadata);

export function verificationOf(
  backup: Backup,
): "verified" | "failed" | "pending" | "none" {
  const verified = conditionOf(backup, "Verified");
  if (verified?.status === "True") return "verified";
  if (verified?.status === "False") return "failed";
  return backup.spec.verify ? "pending" : "none";
}

/** Beside `storeName`, `storageType` means nothing, so it is left out. */
type Destination = Pick<Backup["spec"], "storeName" | "s3" | "gcs" | "local">;

function storeUrlOf({ storeName, s3, gcs, local }: Destination): string {
  if (storeName) return `store://${storeName}`;
  if (s3) return `s3://${s3.bucket}`;
  if (gcs) return `gs://${gcs.bucket}`;
  return `pvc://${local?.claimName}`;
}

export function folderUrlOf(destination: Destination): string {
  const root = storeUrlOf(destination);
  const path = (destination.s3 ?? destination.gcs ?? destination.local)?.path;
  return path ? `${root}/${path}` : root;
}

export const destinationOf = ({ spec }: Backup) => folderUrlOf(spec);

/** The Secret with the keys to a bucket of the tenant's own. */
export const keysSecretOf = ({ s3, gcs }: Destination) =>
  (s3 ?? gcs)?.credentialsSecret;

export const objectUrlOf = (location: Schemas["Location"]) =>
  `${folderUrlOf(location)}/${location.object.replace(/^\//, "")}`;

export function describeRetention(policy?: Schemas["RetentionPolicy"]): string {
  const { maxBackups, maxAge, recoveryWindow } = policy ?? {};
  const limits: string[] = [];
  if (recoveryWindow) limits.push(`every moment of ${recoveryWindow}`);
  if (maxBackups) limits.push(`the newest ${maxBackups}`);
  if (maxAge) limits.push(`for ${maxAge}`);
  return limits.length > 0 ? `Keeps ${limits.join(", ")}` : "Keeps every run";
}
