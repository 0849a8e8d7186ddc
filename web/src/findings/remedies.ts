/** For each reason that a finding can have, the links that lead to its remedy. */

import type { Backup, Binding, Cluster, Resource, Restore } from "../api/types";
import { isSchedule, keysSecretOf } from "../lib/backups";
import {
  dialogPath,
  isBackup,
  isBinding,
  isCluster,
  isRestore,
  pathOf,
  phaseOf,
  resourcePath,
  targetOf,
  targetPath,
} from "../lib/resources";
import { claimRestorePath } from "../lib/restores";
import { HALTS } from "./clusters";
import type { Remedy } from "./finding";

const dialog = (
  resource: Resource,
  name: string,
  label: string,
  on?: string,
): Remedy => ({
  label,
  to: dialogPath(targetOf(resource), name, on),
  needs: "change",
});

const tab = (resource: Resource, name: string, label: string): Remedy => ({
  label,
  to: `${resourcePath(resource)}/${name}`,
});

const usage = ({ metadata }: Resource): Remedy => ({
  label: "See the limits",
  to: pathOf(["tenants", metadata.namespace]),
});

/** A link to the cluster that a backup, a restore or a user is of. */
function clusterLink(resource: Resource, label: string, suffix = ""): Remedy[] {
  const { metadata, spec } = resource;
  if (!spec || !("clusterName" in spec)) return [];
  const { namespace } = metadata;
  const path = targetPath({
    kind: "EtcdCluster",
    namespace,
    name: spec.clusterName,
  });
  return [{ label, to: path + suffix }];
}

function forLostData(cluster: Cluster): Remedy[] {
  const { survivor, choices = [] } = cluster.status ?? {};
  const remedies = [tab(cluster, "recovery", "See what can be restored")];
  if (survivor) {
    const to = claimRestorePath(cluster, survivor);
    remedies.unshift({ label: `Restore from ${survivor}`, to, needs: "edit" });
  }
  if (choices.length > 0)
    remedies.push(dialog(cluster, "accept", "Choose how to go on"));
  return remedies;
}

function forCluster(
  cluster: Cluster,
  reason: string,
  member?: string,
): Remedy[] {
  const { namespace, name } = cluster.metadata;
  const settings = (label: string) => dialog(cluster, "settings", label);
  const suspect =
    member ?? cluster.status?.members?.find(({ ready }) => !ready)?.name;
  const logsPath = pathOf(["clusters", namespace, name, "logs"], {
    member: suspect,
  });
  const logs: Remedy = { label: "Read the log", to: logsPath, needs: "edit" };
  if (HALTS.includes(reason)) return forLostData(cluster);

  switch (reason) {
    case "QuorumLost":
      return [logs, ...forLostData(cluster)];
    case "Alarm":
    case "NearlyFull":
    case "QuotaFull":
      return [
        settings("Raise the quota"),
        dialog(cluster, "defragment", "Defragment"),
      ];
    case "ImageUnavailable":
    case "KnownFlaw":
      return [dialog(cluster, "upgrade", "Choose another version")];
    case "ClaimPending":
    case "OutOfMemory":
    case "PodRefused":
    case "ResizeRefused":
    case "NoLoadBalancer":
    case "Unschedulable":
    case "VolumeTooSmall":
    case "DeletionProtected":
      return [settings("Correct the settings")];
    case "InvalidSpec":
    case "RecordRefused":
    case "SlowNetwork":
      return [dialog(cluster, "yaml", "Correct the spec")];
    case "SlowDisk":
      return [dialog(cluster, "replace", "Give it another volume", member)];
    case "LimitExceeded":
      return [usage(cluster), dialog(cluster, "scale", "Scale")];
    case "StorageQuotaExceeded":
      return [tab(cluster, "recovery", "Discard a kept volume")];
    case "CALost":
    case "InvalidCA":
    case "RotationWaits":
      return [tab(cluster, "connect", "Go to the certificates")];
    case "CertificatesExpired":
    case "Paused":
      return cluster.spec.paused
        ? [dialog(cluster, "resume", "Resume")]
        : [logs];
    case "NoBackup":
      return [
        {
          label: "Add a schedule",
          to: pathOf(["new", "schedule", namespace, name]),
          needs: "edit",
        },
      ];
    case "ClusterUnreachable":
    case "PlacementNotAllowed": {
      const to = pathOf(["bindings", cluster.spec.placement?.clusterBinding]);
      return [{ label: "Open the binding", to, needs: "platform" }];
    }
    case "StaleStatus":
      return [tab(cluster, "diagnostics", "Ask the members directly")];
    default:
      return [logs, tab(cluster, "activity", "See what led to it")];
  }
}

function forSecret(
  { metadata }: Backup,
  name: string | undefined,
  content: string,
): Remedy[] {
  if (!name) return [];
  const to = dialogPath(
    { kind: "Secret", namespace: metadata.namespace, name },
    "replace",
  );
  return [{ label: `Correct ${content} in ${name}`, to, needs: "edit" }];
}

const forKeys = (backup: Backup) =>
  forSecret(backup, keysSecretOf(backup.spec), "the keys");

function forBackup(backup: Backup, reason: string): Remedy[] {
  const { metadata, spec } = backup;
  const store: Remedy[] = spec.storeName
    ? [
        {
          label: "Open the store",
          to: pathOf(["stores", spec.storeName]),
          needs: "platform",
        },
      ]
    : [];

  if (isSchedule(backup)) {
    const edit = dialog(backup, "edit", "Correct the destination or its keys");
    const again =
      reason === "StoreRefused" && !spec.storeName
        ? dialog(backup, "retry", "Check again")
        : dialog(backup, "run", "Run now");
    if (reason === "ClusterNotFound")
      return [dialog(backup, "suspend", "Suspend it")];
    return [edit, again, ...store];
  }
  if (reason === "NotVerified") {
    return [
      dialog(backup, "verify", "Verify again"),
      ...forKeys(backup),
      ...forSecret(backup, spec.encryption?.identitySecret, "the private key"),
      ...store,
    ];
  }
  if (phaseOf(backup) !== "Failed") {
    return [
      ...forKeys(backup),
      ...store,
      dialog(backup, "delete", "Delete it"),
    ];
  }
  const to = pathOf(["new", "backup", metadata.namespace, spec.clusterName]);
  return [
    { label: "Take another", to, needs: "edit" },
    ...forKeys(backup),
    ...store,
  ];
}

function forRestore(restore: Restore): Remedy[] {
  if (phaseOf(restore) !== "Failed")
    return [dialog(restore, "cancel", "Cancel it")];
  const { metadata, spec } = restore;
  // A restore that was to make its cluster has left none to go to.
  const cluster =
    spec.restoreType === "New"
      ? undefined
      : `${metadata.namespace}/${spec.clusterName}`;
  return [
    { label: "Choose what to restore", to: pathOf(["backups"], { cluster }) },
    dialog(restore, "delete", "Delete the record"),
  ];
}

function forBinding(binding: Binding, reason: string): Remedy[] {
  const credential = dialog(binding, "credential", "Replace the credential");
  const settings = dialog(binding, "settings", "Correct the settings");
  const retry = dialog(binding, "retry", "Retry");
  switch (reason) {
    case "NamespaceNotFound":
    case "NoNodes":
    case "TakesPodCIDRs":
      return [settings];
    case "CredentialEnds":
      return [credential];
    case "MissingRights":
      return [settings, credential];
    case "InvalidSpec":
    case "NamespaceNotLent":
    case "StorageUnavailable":
      return [dialog(binding, "yaml", "Correct the spec")];
    case "EtcdWithoutTLS":
    case "InUse":
      return [
        {
          label: "See its etcd clusters",
          to: pathOf(["clusters"], { binding: binding.metadata.name }),
        },
      ];
    default:
      return [credential, retry];
  }
}

function forKind(resource: Resource, reason: string): Remedy[] {
  if (isBackup(resource)) return forBackup(resource, reason);
  if (isRestore(resource)) return forRestore(resource);
  if (isBinding(resource)) return forBinding(resource, reason);

  const edit = dialog(resource, "edit", "Correct the settings");
  if (resource.kind === "BackupStore") {
    if (reason === "InUse")
      return [{ label: "See the policies", to: "/tenants" }];
    return [
      edit,
      dialog(resource, "keys", "Replace the keys"),
      dialog(resource, "retry", "Check again"),
    ];
  }
  if (resource.kind === "TenantPolicy") {
    if (reason === "BackupFailed")
      return [{ label: "See the schedules", to: "/backups" }];
    return [edit, { label: "See the stores", to: "/stores" }];
  }
  if (reason === "AuthenticationOff") {
    return clusterLink(resource, "Turn authentication on", "?do=settings");
  }
  if (reason === "ClusterNotFound")
    return [dialog(resource, "delete", "Delete the user")];
  return clusterLink(resource, "Open the cluster");
}

export function remediesFor(
  resource: Resource,
  reason: string,
  member?: string,
): Remedy[] {
  if (isCluster(resource)) return forCluster(resource, reason, member);
  if (reason === "LimitExceeded") return [usage(resource)];
  if (reason === "ClusterPaused")
    return clusterLink(resource, "Resume the cluster", "?do=resume");
  if (reason === "ClusterUnavailable")
    return clusterLink(resource, "Open the cluster");
  return forKind(resource, reason);
}
