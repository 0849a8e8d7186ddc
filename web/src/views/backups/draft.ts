/** The draft of a backup or a schedule, and the spec that it stands for. */

import type { Backup, Schemas } from "../../api/types";
import { unlessEmpty } from "../../lib/documents";
import {
  type Choices,
  choicesOf,
  chosenDestination,
  withSecretNames,
} from "./destination";

type Spec = Backup["spec"];

export interface Draft extends Choices {
  metadata: Schemas["MetadataInput"];
  spec: Spec;
}

export const draftOf = (metadata: Draft["metadata"], spec: Spec): Draft => ({
  metadata,
  spec: { ...spec, ...withSecretNames(spec, spec.clusterName) },
  local: choicesOf(spec),
});

/** A window means nothing without the log that it is of. */
export function retentionOf({
  retentionPolicy,
  continuous,
}: Pick<Spec, "retentionPolicy" | "continuous">) {
  if (continuous || !retentionPolicy?.recoveryWindow) return retentionPolicy;
  return { ...retentionPolicy, recoveryWindow: undefined };
}

export const specOf = ({ spec, local }: Draft): Spec => ({
  ...spec,
  ...chosenDestination(spec, local),
  retentionPolicy: retentionOf(spec),
  encryption: unlessEmpty(spec.encryption),
});
