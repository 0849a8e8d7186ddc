/**
 * The console's copy of all that the caller may see, and how changes apply to
 * it.
 */

import type {
  Backup,
  BackupStore,
  Binding,
  Cluster,
  Event,
  Operation,
  Policy,
  Resource,
  Restore,
  Schemas,
  User,
} from "../api/types";
import { isUnfinished, keyOf, targetOf } from "../lib/resources";

export type Change = Schemas["Change"];

export interface ResourceCache {
  clusters: ReadonlyMap<string, Cluster>;
  backups: ReadonlyMap<string, Backup>;
  restores: ReadonlyMap<string, Restore>;
  users: ReadonlyMap<string, User>;
  /** These three are empty for a tenant. */
  bindings: ReadonlyMap<string, Binding>;
  stores: ReadonlyMap<string, BackupStore>;
  policies: ReadonlyMap<string, Policy>;
  /**
   * By ID: those that are unfinished, and those that the feed has told of in
   * this epoch.
   */
  operations: ReadonlyMap<string, Operation>;
  events: ReadonlyMap<string, Event>;
  /** When it changes, history that was read earlier may have gaps. */
  epoch: number;
  /** False during the first load, when only the clusters have come. */
  isWhole: boolean;
}

/** For each kind, its map in the cache and its field in a change. */
const PLACES = {
  EtcdCluster: { map: "clusters", field: "etcdCluster" },
  EtcdBackup: { map: "backups", field: "etcdBackup" },
  EtcdRestore: { map: "restores", field: "etcdRestore" },
  EtcdUser: { map: "users", field: "etcdUser" },
  ClusterBinding: { map: "bindings", field: "clusterBinding" },
  BackupStore: { map: "stores", field: "backupStore" },
  TenantPolicy: { map: "policies", field: "tenantPolicy" },
} as const;

const placeOf = (kind: string) =>
  Object.hasOwn(PLACES, kind) ? PLACES[kind as keyof typeof PLACES] : undefined;

/** Bounds the memory of a tab that stays open. */
const MAX_RECORDS = 2000;

export const EMPTY_CACHE: ResourceCache = {
  clusters: new Map(),
  backups: new Map(),
  restores: new Map(),
  users: new Map(),
  bindings: new Map(),
  stores: new Map(),
  policies: new Map(),
  operations: new Map(),
  events: new Map(),
  epoch: 0,
  isWhole: false,
};

export const byKey = <T extends Resource>(items: T[]) =>
  new Map(items.map((item) => [keyOf(item.metadata), item]));

export const byId = <T extends { id: string }>(items: T[]) =>
  new Map(items.map((item) => [item.id, item]));

/** The change that the feed would bring for a resource that was read. */
export function changeTo(resource: Resource): Change {
  const field = placeOf(resource.kind)?.field ?? "";
  return { type: "Changed", target: targetOf(resource), [field]: resource };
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
  let next = pruneHistory(cache);
  for (const [kind, { map, field }] of Object.entries(PLACES)) {
    const updates = changes
      .filter(({ target }) => target.kind === kind)
      .filter(({ type }) => type === "Changed" || type === "Deleted")
      .map((change) => ({ key: keyOf(change.target), value: change[field] }));
    next = { ...next, [map]: withUpdates<Resource>(next[map], updates) };
  }

  const operations = recordUpdates(changes, (change) => change.operation);
  const events = recordUpdates(changes, (change) => change.event);
  return {
    ...next,
    operations: withUpdates(next.operations, operations),
    events: withUpdates(next.events, events),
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
