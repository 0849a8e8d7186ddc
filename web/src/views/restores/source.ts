/** What the restore form restores from, as its URL names it. */

import type { Backup, Cluster, Restore } from "../../api/types";
import { isSchedule } from "../../lib/backups";
import { keyOf } from "../../lib/resources";
import type { RestoreQuery } from "../../lib/restores";
import type { ResourceCache } from "../../live/cache";

export interface Source {
  type: "backup" | "claim" | "store" | "location";
  namespace: string;
  query: RestoreQuery;
  /** The cluster that the data is of. The name is empty if it is not known. */
  clusterName: string;
  cluster?: Cluster;
  backup?: Backup;
  /** The snapshot itself, or a schedule's newest: it tells what the cluster was like. */
  snapshot?: Backup;
  /** The restore that this one undoes. */
  undone?: Restore;
}

function typeOf(query: RestoreQuery): Source["type"] | undefined {
  if (query.backup) return "backup";
  if (query.claim || query.source === "claim") return "claim";
  if (query.store) return "store";
  return query.source === "location" ? "location" : undefined;
}

export function sourceOf(
  namespace: string,
  query: RestoreQuery,
  cache: ResourceCache,
): Source | undefined {
  const type = typeOf(query);
  if (!type) return undefined;

  const keyFor = (name = "") => keyOf({ namespace, name });
  const backup = cache.backups.get(keyFor(query.backup));
  const clusterName = backup?.spec.clusterName ?? query.cluster ?? "";
  const newestRun = cache.backups.get(
    keyFor(backup?.status?.lastSuccessfulBackup),
  );
  const undone = cache.restores.get(keyFor(query.undo));

  return {
    type,
    namespace,
    query,
    clusterName,
    cluster: cache.clusters.get(keyFor(clusterName)),
    backup,
    snapshot: backup && isSchedule(backup) ? newestRun : backup,
    undone:
      query.claim && undone?.status?.undoClaim === query.claim
        ? undone
        : undefined,
  };
}
