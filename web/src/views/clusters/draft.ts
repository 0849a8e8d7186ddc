/**
 * The fields of the form that creates a cluster, and the manifest that they
 * stand for.
 */

import type { Schemas } from "../../api/types";
import type { Pointers } from "../../forms/useForm";
import {
  omitIfEmpty,
  optional,
  parseLabels,
  parseList,
} from "../../forms/values";

export const blankDraft = (namespace: string, version: string) => ({
  name: "",
  namespace,
  size: "3",
  version,
  volume: "10Gi",
  binding: "",
  protect: false,
  storageClass: "",
  quota: "",
  cpu: "",
  memory: "",
  nodeSelector: "",
  spread: false,
  service: "ClusterIP" as Schemas["ServiceType"],
  extraNames: "",
  tls: true,
  retain: false,
});

export type Draft = ReturnType<typeof blankDraft>;

export const POINTERS: Pointers<Draft> = {
  name: "/metadata/name",
  namespace: "/metadata/namespace",
  size: "/spec/size",
  version: "/spec/version",
  volume: "/spec/storage/size",
  binding: "/spec/placement",
  storageClass: "/spec/storage/storageClassName",
  quota: "/spec/storage/quota",
  cpu: "/spec/resources/requests/cpu",
  memory: "/spec/resources/requests/memory",
  nodeSelector: "/spec/pod/nodeSelector",
  service: "/spec/service/type",
  extraNames: "/spec/security/tls/extraSANs",
};

/** What is left at its default is left out, so that the YAML stays short. */
export function manifestOf(draft: Draft): Schemas["EtcdClusterManifest"] {
  const extraSANs =
    draft.tls && optional(draft.extraNames)
      ? parseList(draft.extraNames)
      : undefined;

  return {
    apiVersion: "etcd.etcd.io/v1alpha1",
    kind: "EtcdCluster",
    metadata: { name: draft.name.trim(), namespace: draft.namespace.trim() },
    spec: {
      size: Number(draft.size),
      version: optional(draft.version),
      storage: omitIfEmpty({
        size: optional(draft.volume),
        storageClassName: optional(draft.storageClass),
        quota: optional(draft.quota),
      }),
      placement: draft.binding ? { clusterBinding: draft.binding } : undefined,
      resources: omitIfEmpty({
        requests: omitIfEmpty({
          cpu: optional(draft.cpu),
          memory: optional(draft.memory),
        }),
      }),
      pod: omitIfEmpty({
        nodeSelector: optional(draft.nodeSelector)
          ? parseLabels(draft.nodeSelector)
          : undefined,
        antiAffinity: draft.spread ? ("Required" as const) : undefined,
      }),
      service:
        draft.service === "ClusterIP" ? undefined : { type: draft.service },
      security: omitIfEmpty({
        tls: omitIfEmpty({ enabled: draft.tls ? undefined : false, extraSANs }),
      }),
      deletionPolicy: draft.retain ? "Retain" : undefined,
      deletionProtection: draft.protect || undefined,
    },
  };
}
