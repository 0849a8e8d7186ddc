/** A resource's conditions, in plain words. */

import { Activity } from "lucide-react";
import type { Condition, Resource } from "../api/types";
import { splitWords, toSentence } from "../lib/format";
import { type DisplayStatus, phaseOf } from "../lib/resources";
import { Panel } from "./layout";
import { Empty } from "./states";
import { displayStatusOf } from "./status";
import { ToneIcon } from "./tones";
import { Time } from "./values";

interface Wording {
  whenTrue: DisplayStatus;
  /** Absent where False is not worth a line. */
  whenFalse?: DisplayStatus;
}

const WORDINGS: Record<string, Wording> = {
  Ready: {
    whenTrue: { tone: "good", label: "Ready" },
    whenFalse: { tone: "warning", label: "Not ready" },
  },
  Connected: {
    whenTrue: { tone: "good", label: "Connected" },
    whenFalse: { tone: "bad", label: "Not connected" },
  },
  Synced: {
    whenTrue: { tone: "good", label: "Nodes are in sync" },
    whenFalse: { tone: "warning", label: "Nodes are not in sync" },
  },
  Available: {
    whenTrue: { tone: "good", label: "Has quorum" },
    whenFalse: { tone: "bad", label: "Not available" },
  },
  BackedUp: {
    whenTrue: { tone: "good", label: "Backed up" },
    whenFalse: { tone: "neutral", label: "No backup" },
  },
  Verified: {
    whenTrue: { tone: "good", label: "Verified" },
    whenFalse: { tone: "warning", label: "Not verified" },
  },
  Archiving: {
    whenTrue: { tone: "good", label: "Recording every write" },
    whenFalse: { tone: "warning", label: "Not recording" },
  },
  Recoverable: {
    whenTrue: { tone: "good", label: "Recoverable to the latest write" },
    whenFalse: { tone: "warning", label: "Not recoverable" },
  },
  Progressing: { whenTrue: { tone: "busy", label: "Changing" } },
  Degraded: { whenTrue: { tone: "warning", label: "Degraded" } },
  VersionAdvisory: {
    whenTrue: { tone: "warning", label: "This version has known flaws" },
  },
  Blocked: { whenTrue: { tone: "warning", label: "Blocked" } },
  Stalled: { whenTrue: { tone: "bad", label: "Needs you to act" } },
};

function describeCondition(
  { type, status }: Condition,
  inProgress: boolean,
): DisplayStatus | undefined {
  const wording = WORDINGS[type];
  if (!wording) {
    return {
      tone: "neutral",
      label: `${splitWords(type)}: ${status.toLowerCase()}`,
    };
  }
  if (status === "True") return wording.whenTrue;
  if (!wording.whenFalse) return undefined;
  // What is neutral is not something that the work in hand will bring about.
  if (inProgress && wording.whenFalse.tone !== "neutral") {
    return { tone: "busy", label: `${wording.whenFalse.label} yet` };
  }
  return wording.whenFalse;
}

export function Conditions({ resource }: { resource: Resource }) {
  const inProgress =
    displayStatusOf(resource).tone === "busy" &&
    phaseOf(resource) !== "Deleting";
  const conditions = resource.status?.conditions ?? [];
  const lines = conditions.flatMap((condition) => {
    const description = describeCondition(condition, inProgress);
    return description ? [{ condition, ...description }] : [];
  });

  return (
    <Panel title="Health" flush>
      {lines.length === 0 && (
        <Empty icon={Activity} title="No report yet">
          Tapestry has recorded the request, and has not looked at it yet.
        </Empty>
      )}
      <ul className="rows">
        {lines.map(({ condition, tone, label }) => (
          <li key={condition.type} className="row" data-tone={tone}>
            <ToneIcon tone={tone} />
            <div className="row-main">
              <div className="name">{label}</div>
              <div className="muted">{toSentence(condition.message)}</div>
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
