/**
 * Facts about etcd clusters: their quorum, and how full their databases are.
 */

import type { Cluster } from "../api/types";
import { falseCondition, phaseOf, type Tone } from "./resources";

export const SIZES = ["1", "3", "5", "7", "9"];

/** Shares of the quota. */
export const NEARLY_FULL = 0.8;
const CRITICALLY_FULL = 0.95;

export const quorumOf = (size: number) => Math.floor(size / 2) + 1;

export function describeFaultTolerance(size: number): string {
  const spare = size - quorumOf(size);
  if (spare === 0) return "Survives no failure: for development only.";
  return `Keeps serving with ${spare} of its ${size} members down.`;
}

/**
 * A cluster that is being formed, restored or deleted is expected to have no
 * quorum.
 */
const PHASES_WITHOUT_QUORUM = ["Creating", "Restoring", "Deleting"];

/** The condition that reports the loss, if the cluster has lost quorum. */
export function lostQuorum(cluster: Cluster) {
  if (!cluster.status?.clusterID) return undefined;
  if (PHASES_WITHOUT_QUORUM.includes(phaseOf(cluster))) return undefined;
  return falseCondition(cluster, "Available");
}

/** The size of the fullest member's database. */
export function databaseSize(cluster: Cluster): number | undefined {
  const members = cluster.status?.members ?? [];
  const sizes = members.flatMap((member) => member.dbSize ?? []);
  return sizes.length > 0 ? Math.max(...sizes) : undefined;
}

export function fullnessTone(share: number): Tone {
  if (share >= CRITICALLY_FULL) return "bad";
  if (share >= NEARLY_FULL) return "warning";
  return "busy";
}
