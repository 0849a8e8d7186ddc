/**
 * Every write that the console makes. Each gives an Operation, or with
 * `validateOnly` the defaulted resource.
 */

import { api, bodyOf } from "./client";
import type {
  Backup,
  Binding,
  Cluster,
  Operation,
  Resource,
  Restore,
  Schemas,
} from "./types";

export type WriteResult = Operation | Resource;

const BINDING = "/api/v1/clusterbindings/{name}";
const CLUSTER = "/api/v1/namespaces/{namespace}/etcdclusters/{name}";
const BACKUP = "/api/v1/namespaces/{namespace}/etcdbackups/{name}";
const RESTORE = "/api/v1/namespaces/{namespace}/etcdrestores/{name}";

const headers = { "Content-Type": "application/merge-patch+json" };

const bindingParams = ({ metadata }: Binding) => ({
  path: { name: metadata.name },
});

const resourceParams = ({ metadata }: Resource) => ({
  path: { namespace: metadata.namespace ?? "", name: metadata.name },
});

const createParams = (
  manifest: { metadata?: Schemas["MetadataInput"] },
  validateOnly?: boolean,
) => ({
  path: { namespace: manifest.metadata?.namespace ?? "" },
  query: { validateOnly },
});

export const createBinding = (manifest: Schemas["ClusterBindingManifest"]) =>
  bodyOf(api.POST("/api/v1/clusterbindings", { body: manifest }));

export const patchBinding = (
  binding: Binding,
  patch: Schemas["ClusterBindingPatch"],
) =>
  bodyOf(
    api.PATCH(BINDING, {
      params: bindingParams(binding),
      headers,
      body: patch,
    }),
  );

export const retryBinding = (binding: Binding) =>
  bodyOf(api.POST(`${BINDING}/retry`, { params: bindingParams(binding) }));

export const deleteBinding = (binding: Binding) =>
  bodyOf(api.DELETE(BINDING, { params: bindingParams(binding) }));

export const createCluster = (
  manifest: Schemas["EtcdClusterManifest"],
  validateOnly?: boolean,
) =>
  bodyOf(
    api.POST("/api/v1/namespaces/{namespace}/etcdclusters", {
      params: createParams(manifest, validateOnly),
      body: manifest,
    }),
  );

export const patchCluster = (
  cluster: Cluster,
  spec: Schemas["EtcdClusterSpecPatch"],
) =>
  bodyOf(
    api.PATCH(CLUSTER, {
      params: resourceParams(cluster),
      headers,
      body: { spec },
    }),
  );

export const actOnCluster = (
  cluster: Cluster,
  action: "defragment" | "restart" | "rotate-ca",
) =>
  bodyOf(api.POST(`${CLUSTER}/${action}`, { params: resourceParams(cluster) }));

export const replaceMember = (cluster: Cluster, member: string) =>
  bodyOf(
    api.POST(`${CLUSTER}/members/{member}/replace`, {
      params: { path: { ...resourceParams(cluster).path, member } },
    }),
  );

export const deleteCluster = (cluster: Cluster) =>
  bodyOf(api.DELETE(CLUSTER, { params: resourceParams(cluster) }));

export const createBackup = (
  manifest: Schemas["EtcdBackupManifest"],
  validateOnly?: boolean,
) =>
  bodyOf(
    api.POST("/api/v1/namespaces/{namespace}/etcdbackups", {
      params: createParams(manifest, validateOnly),
      body: manifest,
    }),
  );

export const patchBackup = (
  backup: Backup,
  spec: Schemas["EtcdBackupSpecPatch"],
) =>
  bodyOf(
    api.PATCH(BACKUP, {
      params: resourceParams(backup),
      headers,
      body: { spec },
    }),
  );

export const runSchedule = (schedule: Backup) =>
  bodyOf(api.POST(`${BACKUP}/run`, { params: resourceParams(schedule) }));

export const deleteBackup = (backup: Backup) =>
  bodyOf(api.DELETE(BACKUP, { params: resourceParams(backup) }));

export const createRestore = (manifest: Schemas["EtcdRestoreManifest"]) =>
  bodyOf(
    api.POST("/api/v1/namespaces/{namespace}/etcdrestores", {
      params: createParams(manifest),
      body: manifest,
    }),
  );

export const deleteRestore = (restore: Restore) =>
  bodyOf(api.DELETE(RESTORE, { params: resourceParams(restore) }));

export const putSecret = (
  namespace: string,
  name: string,
  stringData: Record<string, string>,
) =>
  bodyOf(
    api.PUT("/api/v1/namespaces/{namespace}/secrets/{name}", {
      params: { path: { namespace, name } },
      body: { stringData },
    }),
  );
