/**
 * The console's copy of all that the caller may see, and how changes apply to
 * it.
 */

import { api, bodyOf, readAllPages } from "../api/client";
import { listBindings } from "../api/queries";
import type {
  Backup,
  Binding,
  Cluster,
  Event,
  Operation,
  Resource,
  Restore,
  Schemas,
} from "../api/types";
import { isUnfinished, keyOf } from "../lib/resources";

export interface ResourceCache {
  bindings: ReadonlyMap<string, Binding>;
  clusters: ReadonlyMap<string, Cluster>;
  backups: ReadonlyMap<string, Backup>;
  restores: ReadonlyMap<string, Restore>;
  /**
   * By ID: those that are unfinished, and those that the feed has told of in
   * this epoch.
   */
  operations: ReadonlyMap<string, Operation>;
  events: ReadonlyMap<string, Event>;
  /** When it changes, history that was read earlier may have gaps. */
  epoch: number;
}

/** Bounds the memory of a tab that stays open. */
const MAX_RECORDS = 2000;

const byKey = <T extends Resource>(items: T[]) =>
  new Map(items.map((item) => [keyOf(item.metadata), item]));

const byId = <T extends { id: string }>(items: T[]) =>
  new Map(items.map((item) => [item.id, item]));

/**
 * Lists everything. The cursor is older than every list, so following it misses
 * nothing.
 */
export async function loadCache(
  epoch: number,
  signal: AbortSignal,
): Promise<{ cache: ResourceCache; cursor: string }> {
  const bindings = await listBindings(signal);

  const operations = (state: Operation["state"]) =>
    readAllPages((query) =>
      bodyOf(
        api.GET("/api/v1/operations", {
          params: { query: { ...query, state } },
          signal,
        }),
      ),
    );

  const [clusters, backups, restores, pending, running] = await Promise.all([
    readAllPages((query) =>
      bodyOf(api.GET("/api/v1/etcdclusters", { params: { query }, signal })),
    ),
    readAllPages((query) =>
      bodyOf(api.GET("/api/v1/etcdbackups", { params: { query }, signal })),
    ),
    readAllPages((query) =>
      bodyOf(api.GET("/api/v1/etcdrestores", { params: { query }, signal })),
    ),
    operations("Pending"),
    operations("Running"),
  ]);
  const cache: ResourceCache = {
    bindings: byKey(bindings.items),
    clusters: byKey(clusters.items),
    backups: byKey(backups.items),
    restores: byKey(restores.items),
    operations: byId([...pending.items, ...running.items]),
    events: new Map(),
    epoch,
  };
  return { cache, cursor: bindings.cursor };
}

/** A key and its new value. No value means that it is deleted. */
type Update<T> = { key: string; value: T | undefined };

/** With no updates it gives the same map, so that nothing renders again. */
function withUpdates<T>(
  map: ReadonlyMap<string, T>,
  updates: Update<T>[],
): ReadonlyMap<string, T> {
  if (updates.length === 0) return map;
  const next = new Map(map);
  for (const { key, value } of updates) {
    if (value) {
      next.set(key, value);
    } else {
      next.delete(key);
    }
  }
  return next;
}

export type Change = Schemas["Change"];

function resourceUpdates<T>(
  changes: Change[],
  kind: string,
  read: (change: Change) => T | undefined,
): Update<T>[] {
  return changes
    .filter((change) => change.target.kind === kind)
    .filter(({ type }) => type === "Changed" || type === "Deleted")
    .map((change) => ({ key: keyOf(change.target), value: read(change) }));
}

function recordUpdates<T extends { id: string }>(
  changes: Change[],
  read: (change: Change) => T | undefined,
): Update<T>[] {
  const records = changes.flatMap((change) => read(change) ?? []);
  return records.map((record) => ({ key: record.id, value: record }));
}

/** Gives a new cache, and leaves the old one as it is. */
export function applyChanges(
  cache: ResourceCache,
  changes: Change[],
): ResourceCache {
  const bindings = resourceUpdates(
    changes,
    "ClusterBinding",
    (change) => change.clusterBinding,
  );
  const clusters = resourceUpdates(
    changes,
    "EtcdCluster",
    (change) => change.etcdCluster,
  );
  const backups = resourceUpdates(
    changes,
    "EtcdBackup",
    (change) => change.etcdBackup,
  );
  const restores = resourceUpdates(
    changes,
    "EtcdRestore",
    (change) => change.etcdRestore,
  );
  const operations = recordUpdates(changes, (change) => change.operation);
  const events = recordUpdates(changes, (change) => change.event);

  const base = pruneHistory(cache);

  return {
    bindings: withUpdates(base.bindings, bindings),
    clusters: withUpdates(base.clusters, clusters),
    backups: withUpdates(base.backups, backups),
    restores: withUpdates(base.restores, restores),
    operations: withUpdates(base.operations, operations),
    events: withUpdates(base.events, events),
    epoch: base.epoch,
  };
}

/** Drops finished operations and events once there are too many. */
function pruneHistory(cache: ResourceCache): ResourceCache {
  const unfinished = [...cache.operations.values()].filter(isUnfinished);
  const finishedCount = cache.operations.size - unfinished.length;
  if (finishedCount + cache.events.size <= MAX_RECORDS) return cache;
  return {
    ...cache,
    operations: byId(unfinished),
    events: new Map(),
    epoch: cache.epoch + 1,
  };
}
