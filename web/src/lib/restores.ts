/** Facts about restores, and the links to the form that makes one. */

import type { Backup, Cluster, Restore } from "../api/types";
import { clusterKeyOf, objectUrlOf } from "./backups";
import { hasEnded, pathOf, phaseOf } from "./resources";

/** What the restore form reads from its URL. */
export interface RestoreQuery {
  /** The cluster that the data is of. */
  cluster?: string;
  /** One of these four names the source. */
  backup?: string;
  claim?: string;
  store?: string;
  source?: "claim" | "location";
  /** With `store`: the key of a snapshot, or the folder of a log. */
  object?: string;
  /** With `store`: the etcd version that wrote it. */
  version?: string;
  /** A time, a revision, or `latest`. */
  to?: string;
  /** With a revision or `latest`. */
  timeline?: string;
  type?: string;
  /** With `claim`: the restore that this one undoes. */
  undo?: string;
}

export const restorePath = (
  namespace: string | undefined,
  query: RestoreQuery,
) => pathOf(["new", "restore", namespace], { ...query });

export const backupRestorePath = ({ metadata }: Backup, query?: RestoreQuery) =>
  restorePath(metadata.namespace, { backup: metadata.name, ...query });

export const claimRestorePath = ({ metadata }: Cluster, claim: string) =>
  restorePath(metadata.namespace, { claim, cluster: metadata.name });

/** From then on it cannot be cancelled. */
export const hasSwitched = ({ status }: Restore) =>
  status?.restoredCluster !== undefined;

export const canBeCancelled = (restore: Restore) =>
  !hasSwitched(restore) && !hasEnded(restore);

/** The server cancels, with this token, a restore that makes no progress. */
const GIVEN_UP = "no progress for an hour";

/** Whether a person cancelled it in time. */
export function wasCancelled(restore: Restore): boolean {
  const cancel = restore.status?.requests?.cancel;
  if (!cancel || cancel.error || cancel.token === GIVEN_UP) return false;
  return phaseOf(restore) === "Failed";
}

/** The restore that undoes, or has undone, this one. */
export function undoOf(restore: Restore, all: Iterable<Restore>) {
  const claim = restore.status?.undoClaim;
  if (!claim) return undefined;
  return [...all].find(
    (other) =>
      other.spec.claimName === claim &&
      other.spec.restoreType === "Replace" &&
      clusterKeyOf(other) === clusterKeyOf(restore) &&
      phaseOf(other) !== "Failed",
  );
}

/**
 * Whether the claim is kept, and holds the data that the cluster's last restore
 * replaced. After a later restore, going back to it would undo that one too.
 */
export function isLastReplaced(cluster: Cluster, claim: string): boolean {
  const retired = cluster.status?.retiredClaims ?? [];
  const own = retired.find(({ name }) => name === claim);
  if (!own) return false;
  const later = retired.filter(
    ({ reason, clusterID, until }) =>
      reason === "Restore" &&
      clusterID !== own.clusterID &&
      Date.parse(until) > Date.parse(own.until),
  );
  return later.length === 0;
}

export function describeSource({ spec, status }: Restore): string | undefined {
  if (spec.location) return objectUrlOf(spec.location);
  return status?.source?.backupName ?? spec.backupName ?? spec.claimName;
}
