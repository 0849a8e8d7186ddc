/**
 * The one judgement of a resource. Its pill, its notices, "Needs attention" and
 * every count are made from it, and so agree.
 */

import type { Backup, Cluster, Resource } from "../api/types";
import { isSchedule } from "../lib/backups";
import { splitWords } from "../lib/format";
import {
  type DisplayStatus,
  falseCondition,
  isBackup,
  isBinding,
  isCluster,
  isRestore,
  phaseOf,
  trueCondition,
} from "../lib/resources";
import { wasCancelled } from "../lib/restores";
import { repeats } from "../lib/wording";
import { backupFindings, restoreFindings } from "./backups";
import { bindingFindings } from "./bindings";
import { clusterFindings } from "./clusters";
import {
  about,
  commonFindings,
  type Finding,
  hindranceOf,
  warning,
} from "./finding";

const TONE_ORDER = ["bad", "warning", "neutral"];

export const worstFirst = (one: Finding, other: Finding) =>
  TONE_ORDER.indexOf(one.tone) - TONE_ORDER.indexOf(other.tone);

function allFindings(resource: Resource, now: number): Finding[] {
  if (phaseOf(resource) === "Deleting") {
    const heading = warning("Deleting, stuck", "The delete does not go on");
    return about(trueCondition(resource, "Blocked"), heading);
  }
  if (isCluster(resource)) return clusterFindings(resource, now);
  if (isBackup(resource)) return backupFindings(resource, now);
  if (isRestore(resource)) return restoreFindings(resource, now);
  if (isBinding(resource)) return bindingFindings(resource, now);

  const hindrance = hindranceOf(resource, now);
  const label = splitWords(hindrance?.reason ?? "");
  return [
    ...commonFindings(resource),
    ...about(hindrance, warning(label, "Not ready")),
  ];
}

/** The worst comes first. Of several that give one cause, only that is kept. */
export function findingsOf(resource: Resource, now: number): Finding[] {
  const kept: Finding[] = [];
  for (const finding of allFindings(resource, now).sort(worstFirst)) {
    const isKnown = kept.some(({ detail }) => repeats(detail, finding.detail));
    if (!isKnown) kept.push(finding);
  }
  return kept;
}

/** The API calls every rolling restart `Upgrading`. */
function describeRoll({ spec, status }: Cluster): string {
  const versions = status?.members?.flatMap(({ version }) => version ?? []);
  const changesVersion =
    status?.version !== spec.version ||
    versions?.some((version) => version !== spec.version);
  if (changesVersion) return "Upgrading";
  const isRotating = status?.caRotation?.stage.endsWith("ing");
  return isRotating ? "Rotating CAs" : "Restarting";
}

function clusterStatus(cluster: Cluster, phase: string): DisplayStatus {
  if (cluster.spec.paused) return { tone: "neutral", label: "Paused" };
  if (phase === "Upgrading")
    return { tone: "busy", label: describeRoll(cluster) };
  if (phase !== "Running") return { tone: "busy", label: phase };

  const plannedAbsence = falseCondition(cluster, "Available");
  if (plannedAbsence) {
    return { tone: "busy", label: splitWords(plannedAbsence.reason) };
  }
  return { tone: "good", label: phase };
}

function scheduleStatus(schedule: Backup, phase: string): DisplayStatus {
  if (schedule.spec.suspend) return { tone: "neutral", label: "Suspended" };
  const unready = falseCondition(schedule, "Ready");
  if (unready) return { tone: "busy", label: splitWords(unready.reason) };
  if (phase !== "Scheduled") return { tone: "busy", label: phase };
  if (!schedule.status?.lastSuccessTime) {
    return { tone: "neutral", label: "No good run yet" };
  }
  return { tone: "good", label: phase };
}

/** What needs attention, if anything does; otherwise the phase. */
export function statusOf(resource: Resource, now: number): DisplayStatus {
  const [worst] = findingsOf(resource, now);
  if (worst && worst.tone !== "neutral") return worst;

  const phase = phaseOf(resource);
  if (phase === "Deleting") return { tone: "busy", label: phase };
  if (isRestore(resource) && wasCancelled(resource)) {
    return { tone: "neutral", label: "Cancelled" };
  }
  if (phase === "Failed") return { tone: "bad", label: phase };
  if (isCluster(resource)) return clusterStatus(resource, phase);
  if (isBackup(resource) && isSchedule(resource)) {
    return scheduleStatus(resource, phase);
  }
  const isSettled = phase === "Ready" || phase === "Completed";
  return { tone: isSettled ? "good" : "busy", label: phase };
}

export const needsAttention = ({ tone }: DisplayStatus) =>
  tone === "bad" || tone === "warning";
