/** A resource's phase and conditions, in plain words. */

import { Activity } from "lucide-react";
import type { Cluster, Condition, Resource } from "../api/types";
import { lostQuorum } from "../lib/clusters";
import { sentence, words } from "../lib/format";
import { failing, holding, phaseOf, type Tone } from "../lib/resources";
import { Panel } from "./layout";
import { Empty } from "./states";
import { Pill, ToneIcon } from "./tones";
import { Time } from "./values";

const isCluster = (resource: Resource): resource is Cluster =>
  resource.kind === "EtcdCluster";

/** The phase, unless something matters more. */
export function standingOf(resource: Resource): [Tone, string] {
  const phase = phaseOf(resource);
  if (phase === "Deleting") return ["busy", phase];
  if (isCluster(resource)) {
    if (lostQuorum(resource)) return ["bad", "No quorum"];
    if (resource.spec.paused) return ["neutral", "Paused"];
    if (phase === "Running")
      return holding(resource, "Degraded")
        ? ["warning", "Degraded"]
        : ["good", phase];
  }
  if (phase === "Failed") return ["bad", phase];
  if (resource.spec && "suspend" in resource.spec && resource.spec.suspend)
    return ["neutral", "Suspended"];
  if (phase === "Ready" && failing(resource, "Connected"))
    return ["bad", "Unreachable"];
  return [
    ["Ready", "Completed", "Scheduled"].includes(phase) ? "good" : "busy",
    phase,
  ];
}

export function PhasePill({ resource }: { resource: Resource }) {
  const [tone, label] = standingOf(resource);
  return <Pill tone={tone}>{label}</Pill>;
}

type Wording = [Tone, string];

/** For each type: what True means, and what False means. False has no wording where it is not worth a line. */
const WORDINGS: Record<string, [Wording, Wording?]> = {
  Ready: [
    ["good", "Ready"],
    ["warning", "Not ready"],
  ],
  Connected: [
    ["good", "Connected"],
    ["bad", "Not connected"],
  ],
  Synced: [
    ["good", "Nodes are in sync"],
    ["warning", "Nodes are not in sync"],
  ],
  Available: [
    ["good", "Has quorum"],
    ["bad", "No quorum"],
  ],
  Verified: [
    ["good", "Verified"],
    ["warning", "Not verified"],
  ],
  Progressing: [["busy", "Changing"]],
  Degraded: [["warning", "Degraded"]],
  VersionAdvisory: [["warning", "This version has known flaws"]],
  Blocked: [["warning", "Blocked"]],
  Stalled: [["bad", "Needs you to act"]],
};

function wordingOf(
  { type, status }: Condition,
  underWay: boolean,
): Wording | undefined {
  const known = WORDINGS[type];
  if (!known) return ["neutral", `${words(type)}: ${status.toLowerCase()}`];
  if (status === "True") return known[0];
  return known[1] && (underWay ? ["busy", `${known[1][1]} yet`] : known[1]);
}

export function Conditions({ resource }: { resource: Resource }) {
  const underWay =
    standingOf(resource)[0] === "busy" && phaseOf(resource) !== "Deleting";
  const lines = (resource.status?.conditions ?? []).flatMap((condition) => {
    const wording = wordingOf(condition, underWay);
    return wording ? [{ condition, tone: wording[0], title: wording[1] }] : [];
  });
  return (
    <Panel title="Health" flush>
      {lines.length === 0 && (
        <Empty icon={Activity} title="No report yet">
          Tapestry has recorded the request, and has not looked at it yet.
        </Empty>
      )}
      <ul className="rows">
        {lines.map(({ condition, tone, title }) => (
          <li key={condition.type} className="row" data-tone={tone}>
            <ToneIcon tone={tone} />
            <div className="row-main">
              <div className="name">{title}</div>
              <div className="muted">{sentence(condition.message)}</div>
            </div>
            <div className="row-aside">
              <Time at={condition.lastTransitionTime} />
            </div>
          </li>
        ))}
      </ul>
    </Panel>
  );
}
