/** A resource's phase, in plain words. */

import type { Cluster, Resource } from "../api/types";
import { lostQuorum } from "../lib/clusters";
import {
  type DisplayStatus,
  falseCondition,
  phaseOf,
  trueCondition,
} from "../lib/resources";
import { Pill } from "./tones";

const isCluster = (resource: Resource): resource is Cluster =>
  resource.kind === "EtcdCluster";

const SETTLED_PHASES = ["Ready", "Completed", "Scheduled"];

const isSuspended = ({ spec }: Resource) =>
  spec && "suspend" in spec && spec.suspend;

/** The phase, unless something matters more. */
export function displayStatusOf(resource: Resource): DisplayStatus {
  const phase = phaseOf(resource);
  if (phase === "Deleting") return { tone: "busy", label: phase };

  if (isCluster(resource)) {
    if (lostQuorum(resource)) return { tone: "bad", label: "No quorum" };
    if (resource.spec.paused) return { tone: "neutral", label: "Paused" };
    if (phase === "Running" && trueCondition(resource, "Degraded")) {
      return { tone: "warning", label: "Degraded" };
    }
    if (phase === "Running") return { tone: "good", label: phase };
  }
  if (phase === "Failed") return { tone: "bad", label: phase };
  if (isSuspended(resource)) return { tone: "neutral", label: "Suspended" };
  if (phase === "Ready" && falseCondition(resource, "Connected")) {
    return { tone: "bad", label: "Unreachable" };
  }
  if (SETTLED_PHASES.includes(phase)) return { tone: "good", label: phase };
  return { tone: "busy", label: phase };
}

export function PhasePill({ resource }: { resource: Resource }) {
  const { tone, label } = displayStatusOf(resource);
  return <Pill tone={tone}>{label}</Pill>;
}
