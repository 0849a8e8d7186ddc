/** Gathers what needs attention across all resources, and orders it. */

import type { Backup, Resource } from "../../api/types";
import {
  clusterKeyOf,
  isSchedule,
  scheduleOf,
  takenAt,
} from "../../lib/backups";
import {
  backupFindings,
  bindingFindings,
  clusterFindings,
  type Finding,
  QUORUM_LOST,
  restoreFindings,
  scheduleFindings,
} from "../../lib/findings";
import { byName, keyOf, newestFirst, phaseOf } from "../../lib/resources";
import type { ResourceCache } from "../../live/cache";

export interface Concern extends Finding {
  resource: Resource;
}

/**
 * The backups that no later one supersedes: the unfinished, and the last to
 * finish of each schedule or of each cluster's single ones.
 */
function currentBackups(backups: Backup[]): Backup[] {
  const finishedSeries = new Set<string>();
  const current: Backup[] = [];
  for (const backup of backups.toSorted(newestFirst(takenAt))) {
    const series = `${clusterKeyOf(backup)}/${scheduleOf(backup) ?? ""}`;
    if (finishedSeries.has(series)) continue;
    current.push(backup);
    if (["Completed", "Failed"].includes(phaseOf(backup))) {
      finishedSeries.add(series);
    }
  }
  return current;
}

function rank({ title, tone }: Concern): number {
  if (title === QUORUM_LOST) return 0;
  return tone === "bad" ? 1 : 2;
}

/** The worst comes first. */
export function concernsOf(cache: ResourceCache, now: number): Concern[] {
  function check<T extends Resource>(
    resources: Iterable<T>,
    findingsOf: (resource: T, now: number) => Iterable<Finding>,
  ): Concern[] {
    const remaining = [...resources].filter(
      (resource) => phaseOf(resource) !== "Deleting",
    );
    return remaining.sort(byName).flatMap((resource) => {
      const findings = [...findingsOf(resource, now)];
      return findings.map((finding) => ({ ...finding, resource }));
    });
  }

  const backups = [...cache.backups.values()];
  const schedules = backups.filter(isSchedule);
  const snapshots = backups.filter((backup) => !isSchedule(backup));
  const activeSchedules = schedules.filter(({ spec }) => !spec.suspend);
  const scheduledClusters = new Set(activeSchedules.map(clusterKeyOf));

  const concerns = [
    ...check(cache.clusters.values(), (cluster) => {
      const hasSchedule = scheduledClusters.has(keyOf(cluster.metadata));
      return clusterFindings(cluster, hasSchedule, now);
    }),
    ...check(cache.bindings.values(), bindingFindings),
    ...check(schedules, scheduleFindings),
    ...check(currentBackups(snapshots), backupFindings),
    ...check(cache.restores.values(), restoreFindings),
  ];
  return concerns.sort((one, other) => rank(one) - rank(other));
}
