import type { Cluster } from "../api/types";
import { failing, phaseOf, type Tone } from "./resources";

export const SIZES = ["1", "3", "5", "7", "9"];

export const NEARLY_FULL = 0.8;

export const quorumOf = (size: number) => Math.floor(size / 2) + 1;

export function toleranceOf(size: number): string {
  const spare = size - quorumOf(size);
  return spare === 0
    ? "Survives no failure: for development only."
    : `Keeps serving with ${spare} of its ${size} members down.`;
}

/** A cluster that is being formed, restored or deleted is expected to have no quorum. */
export function lostQuorum(cluster: Cluster) {
  const expected =
    !cluster.status?.clusterID ||
    ["Creating", "Restoring", "Deleting"].includes(phaseOf(cluster));
  return expected ? undefined : failing(cluster, "Available");
}

/** The size of the fullest member's database. */
export function databaseSize(cluster: Cluster): number | undefined {
  const sizes =
    cluster.status?.members?.flatMap((member) => member.dbSize ?? []) ?? [];
  return sizes.length > 0 ? Math.max(...sizes) : undefined;
}

export const fullnessTone = (share: number): Tone =>
  share >= 0.95 ? "bad" : share >= NEARLY_FULL ? "warning" : "busy";
