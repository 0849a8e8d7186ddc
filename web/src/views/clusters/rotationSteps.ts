/** The stages of a rotation of a cluster's CAs. */

import type { Cluster } from "../../api/types";

export const ROTATION_STEPS = [
  {
    route: "trust",
    label: "Trust the new CA",
    during: "Trusting",
    after: "Trusted",
    afterwards: "ca.crt then has both CAs. Give it to every client.",
  },
  {
    route: "switch",
    label: "Switch to the new CA",
    during: "Switching",
    after: "Switched",
    afterwards:
      "There is then a new client certificate, and the old one still works. Give it to every client.",
  },
  {
    route: "drop",
    label: "Drop the old CA",
    during: "Dropping",
    after: undefined,
    afterwards: "The old certificates are then refused.",
  },
];

export type StepState = "done" | "running" | "next" | "later";

/** How each of the steps stands. */
export function stepStatesOf({ status }: Cluster): StepState[] {
  const stage = status?.caRotation?.stage;
  const running = ROTATION_STEPS.findIndex(({ during }) => during === stage);
  const lastDone = stage
    ? ROTATION_STEPS.findIndex(({ after }) => after === stage)
    : -1;
  const current = running >= 0 ? running : lastDone + 1;
  // A rotation that is not staged, or is in a stage of its own, goes on by itself.
  const waits = !stage || (lastDone >= 0 && status?.caRotation?.staged);

  return ROTATION_STEPS.map((_step, index) => {
    if (index < current) return "done";
    if (index > current) return "later";
    return waits ? "next" : "running";
  });
}
