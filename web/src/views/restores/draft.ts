/**
 * The fields of the form that restores, and the manifest that they stand for.
 */

import type { Backup, Cluster, Schemas } from "../../api/types";
import type { Pointers } from "../../forms/useForm";
import { optional } from "../../forms/values";
import { nameTimestamp } from "../../lib/format";

/**
 * A backup or a claim, and the cluster that it came from, which may be gone.
 */
export interface Source {
  namespace: string;
  clusterName: string;
  cluster?: Cluster;
  backup?: Backup;
  claimName?: string;
}

export const blankDraft = (
  { clusterName, cluster, backup }: Source,
  defaultVersion: string,
) => ({
  name: `${clusterName}-restore-${nameTimestamp()}`,
  type: (cluster && !backup ? "Replace" : "New") as Schemas["RestoreType"],
  // A cluster's name has 35 characters at most.
  clusterName: cluster ? `${clusterName.slice(0, 26)}-restored` : clusterName,
  size: String(cluster?.spec.size ?? 3),
  version:
    cluster?.spec.version ?? backup?.status?.etcdVersion ?? defaultVersion,
  volume: String(cluster?.spec.storage?.size ?? "10Gi"),
  identitySecret: backup?.spec.encryption?.identitySecret ?? "",
  rollback: false,
  typed: "",
});

export type Draft = ReturnType<typeof blankDraft>;

export function pointersOf({ type }: Draft): Pointers<Draft> {
  const identitySecret = "/spec/identitySecret";
  if (type === "Replace") {
    return { identitySecret, rollback: "/spec/allowRevisionRollback" };
  }

  return {
    identitySecret,
    clusterName: "/spec/clusterName",
    size: "/spec/clusterTemplate/size",
    version: "/spec/clusterTemplate/version",
    volume: "/spec/clusterTemplate/storage/size",
  };
}

export function manifestOf(
  draft: Draft,
  { namespace, clusterName, cluster, backup, claimName }: Source,
): Schemas["EtcdRestoreManifest"] {
  const template: Schemas["EtcdClusterSpec"] = {
    ...cluster?.spec,
    size: Number(draft.size),
    version: draft.version.trim(),
    storage: { ...cluster?.spec.storage, size: draft.volume.trim() },
    // A second load balancer with the first one's annotations could take over
    // its DNS name.
    service: undefined,
    paused: undefined,
    deletionProtection: undefined,
  };
  const replacing = draft.type === "Replace";

  return {
    apiVersion: "etcd.etcd.io/v1alpha1",
    kind: "EtcdRestore",
    metadata: { name: draft.name, namespace },
    spec: {
      clusterName: replacing ? clusterName : draft.clusterName.trim(),
      restoreType: draft.type,
      ...(backup ? { backupName: backup.metadata.name } : { claimName }),
      identitySecret: optional(draft.identitySecret),
      ...(replacing
        ? { allowRevisionRollback: draft.rollback || undefined }
        : { clusterTemplate: template }),
    },
  };
}
