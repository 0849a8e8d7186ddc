/** A cluster's past as it can be restored: windows, gaps, snapshots, restores. */

import type { Backup, Cluster, Restore, Schemas } from "../api/types";
import { isRestorable, isSchedule, takenAt } from "./backups";
import { trueCondition } from "./resources";
import { hasSwitched } from "./restores";

/** In milliseconds. Both ends are included. */
export interface Span {
  from: number;
  to: number;
}

export interface Window extends Span {
  /** The continuous schedule whose log has it. */
  schedule: Backup;
  /** Whether writes are still being added. */
  isOpen: boolean;
  /** As status lists it. */
  listed: Schemas["RecoveryWindow"];
}

export interface Mark<T> {
  at: number;
  resource: T;
}

/** Each list has the oldest first. */
export interface Past {
  windows: Window[];
  gaps: Span[];
  snapshots: Mark<Backup>[];
  restores: Mark<Restore>[];
}

const isKnown = ({ from, to }: Span) => from <= to;

function windowsOf(schedule: Backup, now: number): Window[] {
  const all = schedule.status?.windows ?? [];
  const isRecording =
    trueCondition(schedule, "Archiving") !== undefined &&
    trueCondition(schedule, "Recoverable") !== undefined;

  return all.map((listed, index) => {
    const { firstTime = "", lastTime = "" } = listed;
    const isOpen = isRecording && index === all.length - 1;
    const listedEnd = Date.parse(lastTime);
    // Status lags the open window's end, and a restore can go beyond it.
    const to = isOpen ? Math.max(listedEnd, now) : listedEnd;
    return { from: Date.parse(firstTime), to, schedule, isOpen, listed };
  });
}

/** The times between the windows that none of them covers. */
function gapsBetween(windows: Span[]): Span[] {
  const gaps: Span[] = [];
  let coveredTo = windows[0]?.to ?? 0;
  for (const { from, to } of windows) {
    if (from > coveredTo) gaps.push({ from: coveredTo, to: from });
    coveredTo = Math.max(coveredTo, to);
  }
  return gaps;
}

const changedData = (restore: Restore) =>
  !restore.spec.dryRun &&
  (hasSwitched(restore) || restore.status?.phase === "Completed");

function marksOf<T>(
  resources: T[],
  timeOf: (resource: T) => string,
): Mark<T>[] {
  return resources
    .map((resource) => ({ at: Date.parse(timeOf(resource)), resource }))
    .sort((one, other) => one.at - other.at);
}

/** `backups` and `restores` are one cluster's. */
export function pastOf(
  backups: Backup[],
  restores: Restore[],
  now: number,
): Past {
  const windows = backups
    .filter(isSchedule)
    .flatMap((schedule) => windowsOf(schedule, now))
    .filter(isKnown)
    .sort((one, other) => one.from - other.from);

  return {
    windows,
    gaps: gapsBetween(windows),
    snapshots: marksOf(backups.filter(isRestorable), takenAt),
    restores: marksOf(
      restores.filter(changedData),
      ({ metadata, status }) => status?.startTime ?? metadata.creationTimestamp,
    ),
  };
}

/** From the earliest that is known until now; nothing if nothing is. */
export function spanOf(past: Past, now: number): Span | undefined {
  const moments = [
    ...past.windows.flatMap(({ from, to }) => [from, to]),
    ...past.snapshots.map(({ at }) => at),
  ];
  if (moments.length === 0) return undefined;
  return { from: Math.min(...moments), to: Math.max(now, ...moments) };
}

/** The nearest point at or before a moment that can be restored. */
export type Point =
  | { type: "exact"; at: number; window: Window }
  | { type: "windowEnd"; at: number; window: Window }
  | { type: "snapshot"; at: number; backup: Backup };

export function pointAt(past: Past, moment: number): Point | undefined {
  // An open window has no end. Its listed one lags, and `to` is only as new as the page.
  const covering = past.windows.findLast(
    ({ from, to, isOpen }) => from <= moment && (isOpen || moment <= to),
  );
  if (covering) return { type: "exact", at: moment, window: covering };

  const earlier: Point[] = [];
  for (const window of past.windows) {
    if (window.to < moment)
      earlier.push({ type: "windowEnd", at: window.to, window });
  }
  for (const { at, resource } of past.snapshots) {
    if (at <= moment) earlier.push({ type: "snapshot", at, backup: resource });
  }
  return earlier.sort((one, other) => one.at - other.at).at(-1);
}

/** Names a window's end by its revision: a time in whole seconds could miss the last writes. */
export const endOf = ({
  lastRevision,
  timeline,
}: Schemas["RecoveryWindow"]) => ({
  to: String(lastRevision),
  timeline,
});

/**
 * Whether data of that moment is of an earlier cluster of the same name.
 * `history` is its timeline or its cluster ID, if that is known.
 */
export function predates(
  cluster: Cluster | undefined,
  at: number,
  history?: string,
): boolean {
  if (!cluster) return false;
  const isOwn =
    history !== undefined &&
    history.split("-")[0] === cluster.status?.clusterID;
  return !isOwn && at < Date.parse(cluster.metadata.creationTimestamp);
}
