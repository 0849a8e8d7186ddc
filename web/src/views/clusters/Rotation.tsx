import type { Cluster } from "../../api/types";
import { useCaller } from "../../auth/caller";
import type { DisplayStatus } from "../../lib/resources";
import { DialogButton } from "../../ui/actions";
import { Panel } from "../../ui/layout";
import { Notice } from "../../ui/Notice";
import { Pill } from "../../ui/tones";
import { ROTATION_STEPS, type StepState, stepStatesOf } from "./rotationSteps";

const PILLS: Partial<Record<StepState, DisplayStatus>> = {
  done: { tone: "good", label: "Done" },
  running: { tone: "busy", label: "Under way" },
};

/** The stages of a rotation of the CAs, and the button for the next. */
export function Rotation({ cluster }: { cluster: Cluster }) {
  const mayChange = useCaller().mayChange(cluster);
  const states = stepStatesOf(cluster);
  const atOnce = mayChange && (
    <DialogButton dialog="rotate-ca" size="xs">
      {cluster.status?.caRotation ? "Finish it at once" : "All at once"}
    </DialogButton>
  );

  if (cluster.status?.caRotation?.stage === "Recovering") {
    return (
      <Notice tone="busy" title="Recovering from an expired CA">
        All members restart at once with the new CA. Give clients the new
        credentials.
      </Notice>
    );
  }

  return (
    <Panel title="Rotation of the CAs" actions={atOnce} flush>
      <ol className="rows">
        {ROTATION_STEPS.map(({ route, label, afterwards }, index) => {
          const state = states[index] ?? "later";
          const pill = PILLS[state];
          return (
            <li key={route} className="row">
              <div className="row-main">
                <div className="name">
                  {index + 1}. {label}
                </div>
                <div className="muted">{afterwards}</div>
              </div>
              {pill && <Pill tone={pill.tone}>{pill.label}</Pill>}
              {state === "next" && mayChange && (
                <DialogButton dialog="rotate-ca" on={route} size="xs">
                  {label}
                </DialogButton>
              )}
            </li>
          );
        })}
      </ol>
    </Panel>
  );
}
