/** Every write that the console makes. Each gives an Operation, or with `validateOnly` the defaulted resource. */

import { api, body } from "./client";
import type {
  Backup,
  Binding,
  Cluster,
  Operation,
  Resource,
  Restore,
  Schemas,
} from "./types";

export type Answer = Operation | Resource;

const BINDING = "/api/v1/clusterbindings/{name}";
const CLUSTER = "/api/v1/namespaces/{namespace}/etcdclusters/{name}";
const BACKUP = "/api/v1/namespaces/{namespace}/etcdbackups/{name}";
const RESTORE = "/api/v1/namespaces/{namespace}/etcdrestores/{name}";

const headers = { "Content-Type": "application/merge-patch+json" };
const named = ({ metadata }: Binding) => ({ path: { name: metadata.name } });
const at = ({ metadata }: Resource) => ({
  path: { namespace: metadata.namespace ?? "", name: metadata.name },
});
const into = (
  manifest: { metadata?: Schemas["MetadataInput"] },
  validateOnly?: boolean,
) => ({
  path: { namespace: manifest.metadata?.namespace ?? "" },
  query: { validateOnly },
});

export const createBinding = (manifest: Schemas["ClusterBindingManifest"]) =>
  body(api.POST("/api/v1/clusterbindings", { body: manifest }));
export const patchBinding = (
  binding: Binding,
  patch: Schemas["ClusterBindingPatch"],
) => body(api.PATCH(BINDING, { params: named(binding), headers, body: patch }));
export const retryBinding = (binding: Binding) =>
  body(api.POST(`${BINDING}/retry`, { params: named(binding) }));
export const deleteBinding = (binding: Binding) =>
  body(api.DELETE(BINDING, { params: named(binding) }));

export const createCluster = (
  manifest: Schemas["EtcdClusterManifest"],
  validateOnly?: boolean,
) =>
  body(
    api.POST("/api/v1/namespaces/{namespace}/etcdclusters", {
      params: into(manifest, validateOnly),
      body: manifest,
    }),
  );
export const patchCluster = (
  cluster: Cluster,
  spec: Schemas["EtcdClusterSpecPatch"],
) => body(api.PATCH(CLUSTER, { params: at(cluster), headers, body: { spec } }));
export const actOnCluster = (
  cluster: Cluster,
  action: "defragment" | "restart" | "rotate-ca",
) => body(api.POST(`${CLUSTER}/${action}`, { params: at(cluster) }));
export const replaceMember = (cluster: Cluster, member: string) =>
  body(
    api.POST(`${CLUSTER}/members/{member}/replace`, {
      params: { path: { ...at(cluster).path, member } },
    }),
  );
export const deleteCluster = (cluster: Cluster) =>
  body(api.DELETE(CLUSTER, { params: at(cluster) }));

export const createBackup = (
  manifest: Schemas["EtcdBackupManifest"],
  validateOnly?: boolean,
) =>
  body(
    api.POST("/api/v1/namespaces/{namespace}/etcdbackups", {
      params: into(manifest, validateOnly),
      body: manifest,
    }),
  );
export const patchBackup = (
  backup: Backup,
  spec: Schemas["EtcdBackupSpecPatch"],
) => body(api.PATCH(BACKUP, { params: at(backup), headers, body: { spec } }));
export const runSchedule = (schedule: Backup) =>
  body(api.POST(`${BACKUP}/run`, { params: at(schedule) }));
export const deleteBackup = (backup: Backup) =>
  body(api.DELETE(BACKUP, { params: at(backup) }));

export const createRestore = (manifest: Schemas["EtcdRestoreManifest"]) =>
  body(
    api.POST("/api/v1/namespaces/{namespace}/etcdrestores", {
      params: into(manifest),
      body: manifest,
    }),
  );
export const deleteRestore = (restore: Restore) =>
  body(api.DELETE(RESTORE, { params: at(restore) }));

export const putSecret = (
  namespace: string,
  name: string,
  stringData: Record<string, string>,
) =>
  body(
    api.PUT("/api/v1/namespaces/{namespace}/secrets/{name}", {
      params: { path: { namespace, name } },
      body: { stringData },
    }),
  );
