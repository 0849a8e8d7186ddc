/**
 * Facts about etcd clusters: their quorum, how they differ from their specs,
 * and how full their databases are.
 */

import type { Cluster } from "../api/types";
import { falseCondition, phaseOf, type Tone, trueCondition } from "./resources";

export const SIZES = ["1", "3", "5", "7", "9"];

/** Shares of the quota. */
export const NEARLY_FULL = 0.8;
const CRITICALLY_FULL = 0.95;

export const usesTls = ({ spec }: Cluster) =>
  spec.security?.tls?.enabled !== false;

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

/** The condition Available, if it is False and that was not planned. */
export function outageOf(cluster: Cluster) {
  if (!cluster.status?.clusterID) return undefined;
  if (PHASES_WITHOUT_QUORUM.includes(phaseOf(cluster))) return undefined;
  // A lone member is away while it is restarted or defragmented.
  if (trueCondition(cluster, "Progressing")) return undefined;
  return falseCondition(cluster, "Available");
}

/**
 * Not every outage is lost quorum: the certificates may have expired, or the
 * bound cluster may not answer.
 */
export const hasLostQuorum = (cluster: Cluster) =>
  outageOf(cluster)?.reason === "QuorumLost";

/** A new member needs a cluster that has quorum, and whose data is not in doubt. */
export const canReplaceMembers = (cluster: Cluster) =>
  !outageOf(cluster) && phaseOf(cluster) !== "Failed";

/**
 * `serving` is as "2 of 3". A cluster that shrinks has more voters than its
 * size; they are what is counted, and `wanted` then gives the size.
 */
export function describeMembers({ spec, status = {} }: Cluster): {
  serving: string;
  wanted?: string;
} {
  const { members = [], readyReplicas = 0 } = status;
  const size = spec.size ?? 3;
  const voters = members.filter(({ role }) => role !== "Learner").length;
  if (voters <= size) return { serving: `${readyReplicas} of ${size}` };
  return { serving: `${readyReplicas} of ${voters}`, wanted: `${size} wanted` };
}

/** The spec's version, while it is not the one that runs. */
export function describeWantedVersion({ spec, status }: Cluster) {
  if (spec.version === status?.version) return undefined;
  return `${spec.version} wanted`;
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

const RETIREMENTS = new Map([
  ["Restore", "It has the data that a restore replaced."],
  [
    "Down",
    "Its member was removed while it was down, so it may have writes that the cluster lacks.",
  ],
  ["Damaged", "Its member had other data than the rest."],
  ["NotChosen", "It belongs to the data that a choice went against."],
  [
    "Surplus",
    "Its member was healthy when it left, so the cluster has all that it holds.",
  ],
  ["Wiped", "Its member found it empty, or behind the others."],
  ["Unused", "Its member never served."],
]);

/** Why a claim is retired, and so what it may hold. */
export const describeRetirement = (reason: string) =>
  RETIREMENTS.get(reason) ?? "It is not known what it holds.";
