/**
 * The fields for each target of a restore: a new cluster, or one whose data is
 * replaced.
 */

import { Checkbox, NativeSelect, TextInput } from "@mantine/core";
import type { Backup, Cluster } from "../../api/types";
import { ConfirmNameField } from "../../forms/dialogs";
import type { FormOf } from "../../forms/useForm";
import { takenAt } from "../../lib/backups";
import { SIZES } from "../../lib/clusters";
import { formatDateTime, formatNumber } from "../../lib/format";
import { Notice } from "../../ui/Notice";
import type { Draft } from "./draft";

export function NewClusterFields({
  form,
  template,
}: {
  form: FormOf<Draft>;
  template?: Cluster;
}) {
  return (
    <>
      <div className="fields">
        <TextInput
          label="Name of the new cluster"
          required
          {...form.text("clusterName")}
        />
        <NativeSelect label="Members" data={SIZES} {...form.text("size")} />
        <TextInput label="etcd version" required {...form.text("version")} />
        <TextInput label="Volume size" required {...form.text("volume")} />
      </div>
      {template && (
        <div className="muted small">
          Its other settings are those of {template.metadata.name}, but it is
          not exposed outside Kubernetes.
        </div>
      )}
    </>
  );
}

/**
 * How far the cluster has moved on since the backup, or 0 if that is unknown.
 */
function revisionsSince(backup: Backup | undefined, cluster: Cluster): number {
  const backupRevision = backup?.status?.etcdRevision;
  const currentRevision = cluster.status?.revision;
  if (backupRevision === undefined || currentRevision === undefined) return 0;

  const sameHistory = backup?.status?.clusterID === cluster.status?.clusterID;
  return sameHistory ? currentRevision - backupRevision : 0;
}

export function ReplaceFields({
  form,
  cluster,
  backup,
}: {
  form: FormOf<Draft>;
  cluster: Cluster;
  backup?: Backup;
}) {
  const { name } = cluster.metadata;
  const since = backup
    ? formatDateTime(takenAt(backup))
    : "that claim was last used";
  const lostRevisions = revisionsSince(backup, cluster);
  const lost =
    lostRevisions > 0 &&
    ` That is at least ${formatNumber(lostRevisions)} revisions.`;

  return (
    <>
      <Notice
        tone="bad"
        title={`Every write to ${name} since ${since} will be lost`}
      >
        {lost} Clients are cut off during the switch. The present volumes are
        kept, by default for a day, in which the restore can be undone.
      </Notice>
      {/* The server knows which versions need it, and asks. */}
      {(form.values.rollback || form.errorOf("rollback")) && (
        <Checkbox
          label="Let the revision go back; I will restart the clients"
          {...form.flag("rollback")}
        />
      )}
      <ConfirmNameField noun="cluster" name={name} {...form.text("typed")} />
    </>
  );
}
