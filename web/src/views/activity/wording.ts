/** The words and colours in which operations are shown. */

import type { FieldChange, Operation } from "../../api/types";
import { valueAt } from "../../lib/documents";
import { capitalize } from "../../lib/format";
import { nounOf, type Tone } from "../../lib/resources";

export const STATE_TONES: Record<Operation["state"], Tone> = {
  Pending: "busy",
  Running: "busy",
  Succeeded: "good",
  Failed: "bad",
  Superseded: "neutral",
};

const ACTIONS: Record<string, string> = {
  "rotate-ca": "Rotate the CAs of",
  "trust-ca": "Trust a new CA in",
  "switch-ca": "Switch to the new CA in",
  "drop-ca": "Drop the old CA of",
  rotate: "Rotate the credentials of",
  replace: "Replace a member of",
  accept: "Accept a way on for",
  discard: "Discard a volume of",
};

function phraseFor({ pointer, new: value }: FieldChange): string | undefined {
  switch (pointer) {
    case "/spec/size":
      return "Scale";
    case "/spec/version":
      return "Upgrade";
    case "/spec/paused":
      return value ? "Pause" : "Resume";
    case "/spec/suspend":
      return value ? "Suspend" : "Resume";
    case "/spec/deletionProtection":
      return value ? "Protect" : "Stop protecting";
    case "/spec/verify":
      return value ? "Verify" : undefined;
    case "/spec/storage/size":
      return "Resize the volumes of";
    case "/spec/grants":
      return "Change the grants of";
    case "/kubeconfig":
    case "/credentials":
      return "Replace the credential of";
    case "/stringData":
      return "Replace the values of";
    default:
      return undefined;
  }
}

/** What was asked for, to be followed by the target's name. */
export function describeOperation({
  verb,
  target,
  changes = [],
}: Operation): string {
  const noun = nounOf(target.kind);
  const isPreview = changes.some((change) => valueAt(change.new, "/dryRun"));
  if (isPreview) return `Preview ${noun}`;
  if (verb !== "update") return `${ACTIONS[verb] ?? capitalize(verb)} ${noun}`;
  const [only] = changes.length === 1 ? changes : [];
  return `${(only && phraseFor(only)) ?? "Change"} ${noun}`;
}

/** An update's message begins with its changes, which are listed anyway. */
export function outcomeOf({ verb, message, changes = [] }: Operation): string {
  const canBeCut = !JSON.stringify(changes).includes(": ");
  if (verb !== "update" || changes.length === 0 || !canBeCut) return message;
  return message.replace(/^.*?: /s, "");
}
