/** Gathers the findings of all resources, without those that are history. */

import type { Backup, Resource, Restore } from "../api/types";
import { clusterKeyOf, isSchedule, scheduleOf, takenAt } from "../lib/backups";
import { byName, hasEnded, keyOf, newestFirst } from "../lib/resources";
import { ageOf, DAY } from "../lib/time";
import type { ResourceCache } from "../live/cache";
import type { Finding } from "./finding";
import { findingsOf, worstFirst } from "./status";

export interface Concern extends Finding {
  resource: Resource;
}

const FAILED_RESTORE_SHOWN_FOR = DAY;

/**
 * The backups that no later one supersedes: the unfinished, and the last to
 * finish of each cluster. A schedule speaks for its own finished runs.
 */
function currentBackups(backups: ResourceCache["backups"]): Backup[] {
  const hasSchedule = (run: Backup) => {
    const name = scheduleOf(run);
    const { namespace } = run.metadata;
    return name !== undefined && backups.has(keyOf({ namespace, name }));
  };
  const snapshots = [...backups.values()].filter(
    (backup) =>
      !isSchedule(backup) && !(hasEnded(backup) && hasSchedule(backup)),
  );

  const superseded = new Set<string>();
  const current: Backup[] = [];
  for (const backup of snapshots.sort(newestFirst(takenAt))) {
    const cluster = clusterKeyOf(backup);
    if (superseded.has(cluster)) continue;
    current.push(backup);
    if (hasEnded(backup)) superseded.add(cluster);
  }
  return current;
}

function isCurrent({ spec, status }: Restore, now: number): boolean {
  // A dry run changes nothing, and whoever made it has seen its result.
  if (spec.dryRun) return false;
  const ended = status?.completionTime;
  return !ended || ageOf(ended, now) < FAILED_RESTORE_SHOWN_FOR;
}

/** The worst comes first, and of equals, a cluster's. */
export function concernsOf(cache: ResourceCache, now: number): Concern[] {
  const groups: Resource[][] = [
    [...cache.clusters.values()],
    [...cache.bindings.values()],
    [...cache.stores.values()],
    [...cache.policies.values()],
    [...cache.backups.values()].filter(isSchedule),
    currentBackups(cache.backups),
    [...cache.restores.values()].filter((restore) => isCurrent(restore, now)),
    [...cache.users.values()],
  ];
  const resources = groups.flatMap((group) => group.sort(byName));
  const concerns = resources.flatMap((resource) =>
    findingsOf(resource, now).map((finding) => ({ ...finding, resource })),
  );
  return concerns.sort(worstFirst);
}
