/** What is wrong with a resource, and what can be done about it. */

import type { Condition, Resource } from "../api/types";
import { falseCondition, phaseOf, trueCondition } from "../lib/resources";
import { ageOf, MINUTE, SECOND } from "../lib/time";

export interface Remedy {
  label: string;
  to: string;
  /** What the caller must be allowed. Absent for a link that only shows. */
  needs?: "change" | "edit" | "platform";
}

export interface Finding {
  /** `neutral` is advice. The others need attention, and colour the pill. */
  tone: "bad" | "warning" | "neutral";
  /** The pill's words. */
  label: string;
  title: string;
  detail: string;
  /** Chooses the remedies. It is the condition's, where there is one. */
  reason: string;
}

export type Heading = Pick<Finding, "tone" | "label" | "title">;

export const bad = (label: string, title = label): Heading => ({
  tone: "bad",
  label,
  title,
});

export const warning = (label: string, title = label): Heading => ({
  tone: "warning",
  label,
  title,
});

export const advice = (title: string): Heading => ({
  tone: "neutral",
  label: title,
  title,
});

/** A list of one, or of none if there is no such condition. */
export function about(
  condition: Condition | undefined,
  heading: Heading,
): Finding[] {
  if (!condition) return [];
  return [{ ...heading, detail: condition.message, reason: condition.reason }];
}

/** The reasons why `Ready` is false that do not pass by themselves. */
const HINDRANCES = [
  "BackupNotFound",
  "ClaimNotFound",
  "ClusterNotFound",
  "ClusterPaused",
  "ClusterUnavailable",
  "EtcdRefused",
  "InvalidCA",
  "Lagging",
  "LastRunFailed",
  "MemberInUse",
  "NoCredentials",
  "NoGoodRun",
  "SecretKeyMissing",
  "SecretNotFound",
  "StoreNotFound",
  "StoreRefused",
];

/** A pod that is starting goes through some of these too. */
const POD_TROUBLES = [
  "ClaimPending",
  "ContainerError",
  "Crashed",
  "ImageUnavailable",
  "OutOfMemory",
  "PodNotStarted",
  "PodRefused",
  "SidecarDown",
  "Unschedulable",
];

const TIME_TO_START = 30 * SECOND;
const TIME_TO_BE_TAKEN_UP = 5 * MINUTE;

/** The phases in which a resource waits, and no work is in hand. */
const WAITING_PHASES = ["Pending", "Scheduled"];

/** The condition, if it is False for more than work in progress. */
export function hindranceOf(resource: Resource, now: number, type = "Ready") {
  const unready = falseCondition(resource, type);
  if (!unready) return undefined;
  if (HINDRANCES.includes(unready.reason)) return unready;

  const waited = ageOf(unready.lastTransitionTime, now);
  if (POD_TROUBLES.includes(unready.reason) && waited > TIME_TO_START) {
    return unready;
  }
  const isWaiting = WAITING_PHASES.includes(phaseOf(resource));
  return isWaiting && waited > TIME_TO_BE_TAKEN_UP ? unready : undefined;
}

/** What the conditions that every kind has say. */
export function commonFindings(resource: Resource): Finding[] {
  const hasFailed = phaseOf(resource) === "Failed";
  const failure = hasFailed ? falseCondition(resource, "Ready") : undefined;
  const stallLabel = hasFailed ? "Failed" : "Stalled";
  return [
    ...about(
      trueCondition(resource, "Stalled"),
      bad(stallLabel, "Needs someone to act"),
    ),
    ...about(failure, bad("Failed", "Needs someone to act")),
    ...about(trueCondition(resource, "Degraded"), warning("Degraded")),
    ...about(trueCondition(resource, "Blocked"), warning("Blocked")),
    ...about(
      trueCondition(resource, "VersionAdvisory"),
      advice("The version has known flaws"),
    ),
  ];
}

/** A worker writes the status of what it watches at least every five minutes. */
const STALE_AFTER = 15 * MINUTE;

export function staleStatus(
  lastSyncTime: string | undefined,
  now: number,
): Finding[] {
  if (!lastSyncTime || ageOf(lastSyncTime, now) <= STALE_AFTER) return [];
  return [
    {
      ...warning("Status is old", "The status is old, and may be untrue"),
      detail:
        "no worker has reported for a quarter of an hour; an administrator should see that they run",
      reason: "StaleStatus",
    },
  ];
}
