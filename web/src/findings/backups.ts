/** The findings of backups, schedules and restores. */

import type { Backup, Restore } from "../api/types";
import { isSchedule } from "../lib/backups";
import { formatRelative, splitWords } from "../lib/format";
import { falseCondition, phaseOf } from "../lib/resources";
import { wasCancelled } from "../lib/restores";
import { ageOf, MINUTE } from "../lib/time";
import {
  about,
  bad,
  commonFindings,
  type Finding,
  hindranceOf,
  warning,
} from "./finding";

const MAX_RUN_DELAY = 15 * MINUTE;
/** The time that a schedule's run is given to finish. */
const RUN_ALLOWANCE = 5 * MINUTE;

/** The longest gap between two neighbouring runs, or 0 with fewer than two. */
function longestInterval(runs: string[]): number {
  const times = runs.map(Date.parse);
  const gaps = times.map((time, index) => time - (times[index - 1] ?? time));
  return Math.max(0, ...gaps);
}

/**
 * A schedule is stale when two of its longest intervals have passed with no
 * success, or when its next run is overdue.
 */
function staleness(schedule: Backup, now: number): Finding[] {
  const {
    upcomingRuns = [],
    lastSuccessTime,
    nextRunTime,
  } = schedule.status ?? {};
  const interval = longestInterval(upcomingRuns);
  const since = lastSuccessTime ?? schedule.metadata.creationTimestamp;
  const missedTwoRuns =
    interval > 0 && ageOf(since, now) > 2 * interval + RUN_ALLOWANCE;
  const isOverdue = nextRunTime && ageOf(nextRunTime, now) > MAX_RUN_DELAY;
  if (!missedTwoRuns && !isOverdue) return [];

  const detail = lastSuccessTime
    ? `the last good run was ${formatRelative(lastSuccessTime, now)}`
    : "it has no good run";
  return [
    { ...warning("Stale", "Backups are stale"), detail, reason: "StaleRuns" },
  ];
}

/** The log is written even while the schedule is suspended. */
function recording(schedule: Backup, now: number): Finding[] {
  const lapse = hindranceOf(schedule, now, "Archiving");
  if (lapse?.reason === "ClusterNotFound") return [];
  return about(
    lapse,
    warning("Not recording", "Writes are not being recorded"),
  );
}

function scheduleFindings(schedule: Backup, now: number): Finding[] {
  if (schedule.spec.suspend) {
    return [...commonFindings(schedule), ...recording(schedule, now)];
  }
  const hindrance = hindranceOf(schedule, now);
  const label = splitWords(hindrance?.reason ?? "");
  return [
    ...about(hindrance, warning(label, "The schedule is not ready")),
    ...commonFindings(schedule),
    ...recording(schedule, now),
    ...staleness(schedule, now),
  ];
}

export function backupFindings(backup: Backup, now: number): Finding[] {
  if (isSchedule(backup)) return scheduleFindings(backup, now);
  if (phaseOf(backup) === "Failed") {
    return about(
      falseCondition(backup, "Ready"),
      bad("Failed", "The backup failed"),
    );
  }
  return [
    ...about(
      falseCondition(backup, "Verified"),
      bad("Verification failed", "The backup could not be verified"),
    ),
    ...commonFindings(backup),
    ...about(
      hindranceOf(backup, now),
      warning("Waiting", "The backup does not go on"),
    ),
  ];
}

export function restoreFindings(restore: Restore, now: number): Finding[] {
  if (wasCancelled(restore)) return [];
  if (phaseOf(restore) === "Failed") {
    return about(
      falseCondition(restore, "Ready"),
      bad("Failed", "The restore failed"),
    );
  }
  return [
    ...commonFindings(restore),
    ...about(
      hindranceOf(restore, now),
      warning("Waiting", "The restore does not go on"),
    ),
  ];
}
