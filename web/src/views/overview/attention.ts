/** Decides what needs attention. docs/console.md lists the rules. */

import type {
  Backup,
  Binding,
  Cluster,
  Resource,
  Restore,
} from "../../api/types";
import {
  clusterKeyOf,
  isSchedule,
  scheduleOf,
  takenAt,
  verificationOf,
} from "../../lib/backups";
import { DAY, MINUTE } from "../../lib/clock";
import { databaseSize, lostQuorum, NEARLY_FULL } from "../../lib/clusters";
import { bytes, relative } from "../../lib/format";
import {
  byName,
  causeOf,
  conditionOf,
  failing,
  holding,
  keyOf,
  newestFirst,
  phaseOf,
} from "../../lib/resources";
import type { World } from "../../live/world";

export interface Concern {
  resource: Resource;
  tone: "bad" | "warning";
  title: string;
  detail: string;
}

type Finding = Omit<Concern, "resource">;

const bad = (title: string, detail: string): Finding => ({
  tone: "bad",
  title,
  detail,
});
const warning = (title: string, detail: string): Finding => ({
  tone: "warning",
  title,
  detail,
});
const age = (time: string, now: number) => now - Date.parse(time);

const QUORUM_LOST = "Quorum is lost";

function* obstacles(resource: Resource): Generator<Finding> {
  const blocked = holding(resource, "Blocked");
  if (holding(resource, "Stalled") || phaseOf(resource) === "Failed")
    yield bad("Needs someone to act", causeOf(resource));
  else if (blocked) yield warning("Blocked", blocked.message);
}

/** What is wrong with a cluster's health or its room. */
export function* clusterFindings(cluster: Cluster): Generator<Finding> {
  const { alarms = [], quotaBytes } = cluster.status ?? {};
  const [lost, degraded, size] = [
    lostQuorum(cluster),
    holding(cluster, "Degraded"),
    databaseSize(cluster),
  ];
  if (lost) yield bad(QUORUM_LOST, lost.message);
  else if (degraded && alarms.length === 0)
    yield warning("Degraded", degraded.message);
  if (alarms.includes("CORRUPT"))
    yield bad(
      "A member's data is corrupt",
      "etcd has raised the alarm CORRUPT",
    );
  if (alarms.includes("NOSPACE"))
    yield bad(
      "The quota is full",
      "etcd refuses writes; raise the quota, or delete keys and defragment",
    );
  else if (size && quotaBytes && size >= NEARLY_FULL * quotaBytes) {
    yield warning(
      "The quota is nearly full",
      `the database takes ${bytes(size)} of ${bytes(quotaBytes)}; defragment, or raise the quota`,
    );
  }
}

function* ofCluster(
  cluster: Cluster,
  scheduled: boolean,
  now: number,
): Generator<Finding> {
  yield* clusterFindings(cluster);
  if (!lostQuorum(cluster)) yield* obstacles(cluster);
  const [last, advisory] = [
    cluster.status?.lastBackupTime,
    holding(cluster, "VersionAdvisory"),
  ];
  if (!scheduled && last && age(last, now) > 7 * DAY)
    yield warning(
      "Backups are stale",
      `the last was ${relative(last, now)}, and no schedule is active`,
    );
  if (!scheduled && !last && age(cluster.metadata.creationTimestamp, now) > DAY)
    yield warning("Never backed up", "no schedule is active");
  if (advisory) yield warning("The version has known flaws", advisory.message);
}

function* ofBinding(binding: Binding, now: number): Generator<Finding> {
  const [unreachable, unsynced, expiry] = [
    failing(binding, "Connected"),
    failing(binding, "Synced"),
    binding.status?.credentialExpiresAt,
  ];
  if (phaseOf(binding) === "Failed")
    yield bad("The binding has failed", causeOf(binding));
  else if (unreachable)
    yield bad("The cluster cannot be reached", unreachable.message);
  else if (unsynced && age(unsynced.lastTransitionTime, now) > MINUTE)
    yield warning("Nodes are not in sync", unsynced.message);
  else yield* obstacles(binding);
  if (expiry && age(expiry, now) > -14 * DAY)
    yield warning(
      "Replace the credential",
      `its end is ${relative(expiry, now)}`,
    );
}

/** A schedule is stale when two of its longest intervals have passed with no success, or when its next run is overdue. */
function* ofSchedule(schedule: Backup, now: number): Generator<Finding> {
  yield* obstacles(schedule);
  if (schedule.spec.suspend) return;
  const waiting = phaseOf(schedule) === "Pending" && failing(schedule, "Ready");
  if (waiting && age(waiting.lastTransitionTime, now) > 5 * MINUTE)
    yield warning("The schedule cannot run", waiting.message);
  const {
    upcomingRuns = [],
    lastSuccessTime,
    nextRunTime,
  } = schedule.status ?? {};
  const runs = upcomingRuns.map(Date.parse);
  const interval = Math.max(
    0,
    ...runs.slice(1).map((run, index) => run - (runs[index] ?? run)),
  );
  const silent =
    interval > 0 &&
    age(lastSuccessTime ?? schedule.metadata.creationTimestamp, now) >
      2 * interval + 5 * MINUTE;
  if (silent || (nextRunTime && age(nextRunTime, now) > 15 * MINUTE)) {
    yield warning(
      "Backups are stale",
      lastSuccessTime
        ? `the last good run was ${relative(lastSuccessTime, now)}`
        : "no run has succeeded",
    );
  }
}

function* ofBackup(backup: Backup, now: number): Generator<Finding> {
  if (phaseOf(backup) === "Failed")
    yield bad("The backup failed", causeOf(backup));
  else if (verificationOf(backup) === "failed")
    yield bad(
      "The backup failed verification",
      conditionOf(backup, "Verified")?.message ?? "",
    );
  else if (
    phaseOf(backup) === "Pending" &&
    age(takenAt(backup), now) > 5 * MINUTE
  )
    yield warning("The backup has not started", causeOf(backup));
}

function* ofRestore(restore: Restore, now: number): Generator<Finding> {
  const ended =
    restore.status?.completionTime ?? restore.metadata.creationTimestamp;
  if (phaseOf(restore) !== "Failed") yield* obstacles(restore);
  else if (age(ended, now) < DAY)
    yield bad("The restore failed", causeOf(restore));
}

/** The backups that no later one makes moot: the unfinished, and the last to finish of each schedule or of each cluster's single ones. */
function currentBackups(backups: Backup[]): Backup[] {
  const settled = new Set<string>();
  return backups.toSorted(newestFirst(takenAt)).filter((backup) => {
    const series = `${clusterKeyOf(backup)}/${scheduleOf(backup) ?? ""}`;
    if (settled.has(series)) return false;
    if (["Completed", "Failed"].includes(phaseOf(backup))) settled.add(series);
    return true;
  });
}

/** The worst comes first. */
export function concernsOf(world: World, now: number): Concern[] {
  const judge = <T extends Resource>(
    resources: Iterable<T>,
    findings: (resource: T, now: number) => Iterable<Finding>,
  ) =>
    [...resources]
      .filter((resource) => phaseOf(resource) !== "Deleting")
      .sort(byName)
      .flatMap((resource) =>
        [...findings(resource, now)].map((finding): Concern => ({
          ...finding,
          resource,
        })),
      );
  const schedules = [...world.backups.values()].filter(isSchedule);
  const snapshots = [...world.backups.values()].filter(
    (backup) => !isSchedule(backup),
  );
  const scheduled = new Set(
    schedules.filter((schedule) => !schedule.spec.suspend).map(clusterKeyOf),
  );
  const rank = ({ title, tone }: Concern) =>
    title === QUORUM_LOST ? 0 : tone === "bad" ? 1 : 2;
  return [
    ...judge(world.clusters.values(), (cluster) =>
      ofCluster(cluster, scheduled.has(keyOf(cluster.metadata)), now),
    ),
    ...judge(world.bindings.values(), ofBinding),
    ...judge(schedules, ofSchedule),
    ...judge(currentBackups(snapshots), ofBackup),
    ...judge(world.restores.values(), ofRestore),
  ].sort((one, other) => rank(one) - rank(other));
}
