import type { Cluster } from "../api/types";
import {
  databaseSize,
  hasLostQuorum,
  NEARLY_FULL,
  outageOf,
} from "../lib/clusters";
import { formatBytes, formatRelative } from "../lib/format";
import { falseCondition, phaseOf, trueCondition } from "../lib/resources";
import { ageOf, DAY } from "../lib/time";
import {
  about,
  advice,
  bad,
  commonFindings,
  type Finding,
  hindranceOf,
  staleStatus,
  warning,
} from "./finding";

/** The reasons for which a cluster halts, because its data is in doubt. */
export const HALTS = ["Corrupt", "DataAmbiguous", "DataLost", "DataWentBack"];

/** A weekly schedule stays within it. */
const MAX_BACKUP_AGE = 8 * DAY;

function availability(cluster: Cluster, now: number): Finding[] {
  const stall = trueCondition(cluster, "Stalled");
  if (stall && HALTS.includes(stall.reason)) {
    return about(stall, bad("Halted", "The data is in doubt"));
  }
  const outage = outageOf(cluster);
  if (hasLostQuorum(cluster))
    return about(outage, bad("No quorum", "Quorum is lost"));
  if (outage)
    return about(outage, bad("Unavailable", "The cluster is not available"));
  if (!trueCondition(cluster, "Available")) return [];
  return staleStatus(cluster.status?.lastSyncTime, now);
}

function* room(cluster: Cluster): Generator<Finding> {
  const { alarms = [], quotaBytes } = cluster.status ?? {};
  const size = databaseSize(cluster);
  if (alarms.includes("CORRUPT")) {
    yield {
      ...bad("Corrupt", "A member's data is corrupt"),
      detail: "etcd has raised the alarm CORRUPT",
      reason: "Corrupt",
    };
  }
  if (alarms.includes("NOSPACE")) {
    yield {
      ...bad("Full", "The quota is full"),
      detail: "etcd has raised the alarm NOSPACE, and refuses writes",
      reason: "QuotaFull",
    };
  } else if (size && quotaBytes && size >= NEARLY_FULL * quotaBytes) {
    yield {
      ...warning("Nearly full", "The quota is nearly full"),
      detail: `the database takes ${formatBytes(size)} of ${formatBytes(quotaBytes)}`,
      reason: "NearlyFull",
    };
  }
}

/** A change, or the cluster's creation, that does not go on. */
function standstill(cluster: Cluster, now: number): Finding[] {
  const phase = phaseOf(cluster);
  if (phase === "Running" || phase === "Failed" || cluster.spec.paused)
    return [];
  const stop = falseCondition(cluster, "Progressing");
  // Status tells of a pause for a moment after the spec has ended it.
  const cause = stop?.reason === "Paused" ? undefined : stop;
  const heading = warning(`${phase}, stuck`, `${phase} does not go on`);
  return about(cause ?? hindranceOf(cluster, now), heading);
}

const WAITING_ROTATIONS: Record<string, string> = {
  Trusted: "give every client the new ca.crt, then switch",
  Switched: "give every client its new certificate, then drop the old CA",
};

function* reminders(cluster: Cluster, now: number): Generator<Finding> {
  const { clusterID, lastBackupTime, caRotation } = cluster.status ?? {};
  if (cluster.spec.paused) {
    yield {
      ...advice("Paused"),
      detail: "the cluster is paused, so nothing is changed",
      reason: "Paused",
    };
  }
  const nextStep = caRotation?.staged && WAITING_ROTATIONS[caRotation.stage];
  if (nextStep) {
    yield {
      ...advice("A rotation of the CAs waits for you"),
      detail: nextStep,
      reason: "RotationWaits",
    };
  }
  yield* about(
    trueCondition(cluster, "StorageAdvisory"),
    advice("The volumes are too small"),
  );
  if (clusterID) {
    yield* about(
      falseCondition(cluster, "BackedUp"),
      advice("No backup exists"),
    );
  }
  if (lastBackupTime && ageOf(lastBackupTime, now) > MAX_BACKUP_AGE) {
    yield {
      ...advice("The last backup is old"),
      detail: `it was taken ${formatRelative(lastBackupTime, now)}`,
      reason: "NoBackup",
    };
  }
}

export function clusterFindings(cluster: Cluster, now: number): Finding[] {
  const outage = availability(cluster, now);
  const isDown = outage.some(({ tone }) => tone === "bad");
  // That a cluster which is down is also degraded tells nothing more.
  const common = commonFindings(cluster).filter(
    ({ label }) => !(isDown && label === "Degraded"),
  );
  return [
    ...outage,
    ...room(cluster),
    ...common,
    ...standstill(cluster, now),
    ...reminders(cluster, now),
  ];
}
