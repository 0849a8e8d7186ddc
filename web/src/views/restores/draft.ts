/** The draft of a restore, and the spec that it stands for. */

import type { Schemas } from "../../api/types";
import { unlessEmpty } from "../../lib/documents";
import { toTimestamp } from "../../lib/time";
import {
  type Choices,
  choicesOf,
  chosenDestination,
  withSecretNames,
} from "../backups/destination";
import type { Source } from "./source";

type Spec = Schemas["EtcdRestoreSpec"];

/** `snapshot` takes the object as it is. The others go to a point in a log. */
export type PointType = "snapshot" | "time" | "revision" | "latest";

export interface Draft extends Choices {
  /** `clusterName` is that of a new cluster. */
  spec: Spec & { location: Schemas["Location"] };
  local: Choices["local"] & {
    point: PointType;
    /** The cluster that a Replace or a Merge goes into. */
    into?: string;
  };
}

/** The original's spec; for a deleted one, what its backup remembers of it. */
function templateOf({
  cluster,
  snapshot,
  query,
}: Source): Schemas["EtcdClusterSpec"] {
  if (cluster) {
    // A second load balancer with the first one's annotations could take over its DNS name.
    return {
      ...cluster.spec,
      service: undefined,
      paused: undefined,
      deletionProtection: undefined,
    };
  }
  const {
    clusterSize = 3,
    clusterVolumeSize = "10Gi",
    clusterBinding,
    etcdVersion,
  } = snapshot?.status ?? {};
  return {
    size: clusterSize,
    version: etcdVersion ?? query.version,
    storage: { size: clusterVolumeSize },
    placement: clusterBinding ? { clusterBinding } : undefined,
  };
}

function restoreTypeOf({
  type,
  cluster,
  query,
}: Source): Schemas["RestoreType"] {
  if (!cluster) return "New";
  if (query.type === "Merge" && type !== "claim") return "Merge";
  const isInPlace =
    query.type === "Replace" || (type === "claim" && query.type !== "New");
  return isInPlace ? "Replace" : "New";
}

function pointOf({ to = "" }: Source["query"]): {
  point: PointType;
  time?: string;
  revision?: number;
} {
  if (!to) return { point: "snapshot" };
  if (to === "latest") return { point: "latest" };
  if (/^\d+$/.test(to)) return { point: "revision", revision: Number(to) };
  const moment = Date.parse(to);
  return { point: "time", time: moment ? toTimestamp(moment) : undefined };
}

export function firstDraft(source: Source): Draft {
  const { clusterName, cluster, query } = source;
  const { point, time, revision } = pointOf(query);
  const destination = { storageType: "S3" as const, storeName: query.store };
  // A cluster's name has 35 characters at most.
  const newName = cluster
    ? `${clusterName.slice(0, 26)}-restored`
    : clusterName;

  return {
    local: { ...choicesOf(destination), point, into: cluster?.metadata.name },
    spec: {
      clusterName: newName,
      restoreType: restoreTypeOf(source),
      claimName: query.claim,
      location: {
        ...withSecretNames(destination, clusterName || "restore"),
        object: query.object ?? "",
      },
      target: { time, revision, timeline: query.timeline },
      identitySecret: source.backup?.spec.encryption?.identitySecret,
      clusterTemplate: templateOf(source),
    },
  };
}

function targetOf({
  spec: { target },
  local: { point },
}: Draft): Spec["target"] {
  if (point === "snapshot") return undefined;
  return {
    time: point === "time" ? target?.time : undefined,
    revision: point === "revision" ? target?.revision : undefined,
    latest: point === "latest" || undefined,
    // A time selects its timeline.
    timeline: point === "time" ? undefined : target?.timeline,
  };
}

function sourceFieldsOf(draft: Draft, { type, query }: Source): Partial<Spec> {
  const { claimName, location, identitySecret, leases, skipHashCheck } =
    draft.spec;
  if (type === "claim") return { claimName };

  const common = { target: targetOf(draft), identitySecret, leases };
  if (type === "backup") return { backupName: query.backup, ...common };
  const chosen = {
    ...chosenDestination(location, draft.local),
    object: location.object,
  };
  return { location: chosen, skipHashCheck, ...common };
}

export function specOf(draft: Draft, source: Source): Spec {
  const {
    restoreType,
    clusterName,
    clusterTemplate,
    prefixes,
    allowRevisionRollback,
  } = draft.spec;
  const from = sourceFieldsOf(draft, source);
  if (restoreType === "New") {
    const template = {
      ...clusterTemplate,
      placement: unlessEmpty(clusterTemplate?.placement),
    };
    return { clusterName, restoreType, ...from, clusterTemplate: template };
  }

  const into = { clusterName: draft.local.into ?? "", restoreType, ...from };
  return restoreType === "Merge"
    ? { ...into, prefixes }
    : { ...into, allowRevisionRollback };
}
