import type { Operation } from "../../api/types";
import { capitalized } from "../../lib/format";
import { nounOf, type Tone } from "../../lib/resources";

export const STATE_TONES: Record<Operation["state"], Tone> = {
  Pending: "busy",
  Running: "busy",
  Succeeded: "good",
  Failed: "bad",
  Superseded: "neutral",
};

const PHRASES: Record<string, string> = {
  "rotate-ca": "Rotate the CAs of",
  replace: "Replace a member of",
};

/** What was asked for, to be followed by the target's name. */
export const describe = ({ verb, target }: Operation) =>
  `${PHRASES[verb] ?? capitalized(verb)} ${nounOf(target.kind)}`;
