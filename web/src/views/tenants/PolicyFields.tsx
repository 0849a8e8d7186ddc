import type { Policy } from "../../api/types";
import { BACKUP } from "../../fields/backup";
import { CLUSTER } from "../../fields/cluster";
import { type Field, flag, within } from "../../fields/field";
import { POLICY } from "../../fields/others";
import { Advanced, Input, Inputs } from "../../forms/Input";
import type { FormOf } from "../../forms/useForm";
import { useCache } from "../../live/FeedProvider";
import { retentionOf } from "../backups/draft";
import { TimingFields } from "../backups/TimingFields";

type Spec = Policy["spec"];

export interface Draft {
  metadata?: { name?: string };
  spec: Spec;
  local: { backsUp: boolean };
}

const BACKS_UP = flag(
  "/local/backsUp",
  "Give every cluster a backup schedule",
  { off: false },
);
const FIRST_BACKUP = {
  storeName: "",
  schedule: "0 2 * * *",
  retentionPolicy: { maxBackups: 14 },
};

export const draftOf = (spec: Spec): Draft => ({
  spec: { backup: FIRST_BACKUP, ...spec },
  local: { backsUp: spec.backup !== undefined },
});

export function specOf({ spec, local }: Draft): Spec {
  if (!local.backsUp || !spec.backup) return { ...spec, backup: undefined };
  return {
    ...spec,
    backup: { ...spec.backup, retentionPolicy: retentionOf(spec.backup) },
  };
}

const asDefault = (field: Field) =>
  within("/spec/clusterDefaults", {
    ...field,
    required: false,
    help: undefined,
  });
const ofBackups = (field: Field) => within("/spec/backup", field);

const LIMITS = [
  POLICY.clusters,
  POLICY.members,
  POLICY.storage,
  POLICY.cpu,
  POLICY.memory,
  POLICY.backups,
  POLICY.secrets,
  POLICY.users,
];

export function PolicyFields({ form }: { form: FormOf<Draft> }) {
  const stores = [...useCache().stores.keys()].sort();
  return (
    <>
      <Input field={POLICY.namespaces} />
      <Advanced label="Limits of each namespace" isOpen>
        <Inputs fields={LIMITS} />
      </Advanced>
      <Advanced label="What a cluster must have">
        <Inputs
          fields={[
            POLICY.minimumVersion,
            POLICY.storageClasses,
            POLICY.serviceTypes,
          ]}
        />
        <Input field={POLICY.requireTls} />
      </Advanced>
      <Advanced label="Defaults of new clusters">
        <Inputs
          fields={[
            CLUSTER.version,
            CLUSTER.volume,
            CLUSTER.cpu,
            CLUSTER.memory,
          ].map(asDefault)}
        />
      </Advanced>
      <Input field={BACKS_UP} />
      {form.draft.local.backsUp && (
        <>
          <Input field={ofBackups(BACKUP.storeName)} options={stores} />
          <TimingFields form={form} root="/spec/backup" />
          <Input field={ofBackups(BACKUP.verify)} />
          <Input field={ofBackups(BACKUP.compression)} />
        </>
      )}
    </>
  );
}
