/** A resource's conditions and its advice, in plain words. */

import { Activity } from "lucide-react";
import type { Condition, Resource } from "../api/types";
import { findingsOf, statusOf } from "../findings/status";
import { useNow } from "../lib/clock";
import { splitWords } from "../lib/format";
import { type DisplayStatus, phaseOf } from "../lib/resources";
import { explain, repeats } from "../lib/wording";
import { Panel } from "./layout";
import { Empty } from "./states";
import { Remedies, useUnsaid } from "./status";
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
  PodsReady: {
    whenTrue: { tone: "good", label: "Runs the host's pods" },
    whenFalse: { tone: "warning", label: "Not lending in full" },
  },
  BackedUp: { whenTrue: { tone: "good", label: "Backed up" } },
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
  Outdated: { whenTrue: { tone: "neutral", label: "Waits for a restart" } },
};

/** These are shown as findings, with their remedies. */
const isFinding = ({ type }: Condition) =>
  ["Blocked", "Degraded", "Stalled"].includes(type) ||
  type.endsWith("Advisory");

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
  if (inProgress) {
    return { tone: "busy", label: `${wording.whenFalse.label} yet` };
  }
  return wording.whenFalse;
}

export function Conditions({ resource }: { resource: Resource }) {
  const now = useNow();
  const unsaid = useUnsaid();
  const inProgress =
    statusOf(resource, now).tone === "busy" && phaseOf(resource) !== "Deleting";
  const advice = findingsOf(resource, now).filter(
    ({ tone }) => tone === "neutral",
  );
  const conditions = (resource.status?.conditions ?? []).filter(
    (each) => !isFinding(each),
  );

  const described = conditions.flatMap((condition) => {
    const description = describeCondition(condition, inProgress);
    return description ? [{ condition, ...description }] : [];
  });
  const lines = described.map((line, index) => {
    const { message } = line.condition;
    const earlier = described.slice(0, index);
    const isRepeat = earlier.some(({ condition }) =>
      repeats(condition.message, message),
    );
    return { ...line, detail: isRepeat ? undefined : unsaid(message) };
  });

  return (
    <Panel title="Health" flush>
      {lines.length + advice.length === 0 && (
        <Empty icon={Activity} title="No report yet">
          Tapestry has recorded the request, and has not looked at it yet.
        </Empty>
      )}
      <ul className="rows">
        {lines.map(({ condition, tone, label, detail }) => (
          <li key={condition.type} className="row" data-tone={tone}>
            <ToneIcon tone={tone} />
            <div className="row-main">
              <div className="name">{label}</div>
              <div className="muted">{detail}</div>
            </div>
            <div className="row-aside">
              <Time at={condition.lastTransitionTime} />
            </div>
          </li>
        ))}
        {advice.map(({ title, detail, reason }) => (
          <li key={title} className="row" data-tone="neutral">
            <ToneIcon tone="neutral" />
            <div className="row-main">
              <div className="name">{title}</div>
              <div className="muted">{explain(detail)}</div>
              <Remedies resource={resource} reason={reason} />
            </div>
          </li>
        ))}
      </ul>
    </Panel>
  );
}
