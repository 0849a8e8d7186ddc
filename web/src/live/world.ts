/** The console's copy of all that the caller may see, and how changes apply to it. */

import { api, body, everyPage } from "../api/client";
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

export interface World {
  bindings: ReadonlyMap<string, Binding>;
  clusters: ReadonlyMap<string, Cluster>;
  backups: ReadonlyMap<string, Backup>;
  restores: ReadonlyMap<string, Restore>;
  /** By ID: those that are unfinished, and those that the feed has told of in this epoch. */
  operations: ReadonlyMap<string, Operation>;
  events: ReadonlyMap<string, Event>;
  /** When it changes, history that was read earlier may have gaps. */
  epoch: number;
}

/** Bounds the memory of a tab that stays open. */
const MOST_RECORDS = 2000;

const byKey = <T extends Resource>(items: T[]) =>
  new Map(items.map((item) => [keyOf(item.metadata), item]));
const byId = <T extends { id: string }>(items: T[]) =>
  new Map(items.map((item) => [item.id, item]));

/** Lists everything. The cursor is older than every list, so following it misses nothing. */
export async function listWorld(
  epoch: number,
  signal: AbortSignal,
): Promise<{ world: World; cursor: string }> {
  const bindings = await listBindings(signal);
  const operations = (state: Operation["state"]) =>
    everyPage((query) =>
      body(
        api.GET("/api/v1/operations", {
          params: { query: { ...query, state } },
          signal,
        }),
      ),
    );
  const [clusters, backups, restores, pending, running] = await Promise.all([
    everyPage((query) =>
      body(api.GET("/api/v1/etcdclusters", { params: { query }, signal })),
    ),
    everyPage((query) =>
      body(api.GET("/api/v1/etcdbackups", { params: { query }, signal })),
    ),
    everyPage((query) =>
      body(api.GET("/api/v1/etcdrestores", { params: { query }, signal })),
    ),
    operations("Pending"),
    operations("Running"),
  ]);
  const world: World = {
    bindings: byKey(bindings.items),
    clusters: byKey(clusters.items),
    backups: byKey(backups.items),
    restores: byKey(restores.items),
    operations: byId([...pending.items, ...running.items]),
    events: new Map(),
    epoch,
  };
  return { world, cursor: bindings.cursor };
}

/** Sets entries, and deletes those with no value. With none, it gives the same map. */
function updated<T>(
  map: ReadonlyMap<string, T>,
  entries: (readonly [string, T | undefined])[],
): ReadonlyMap<string, T> {
  if (entries.length === 0) return map;
  const next = new Map(map);
  for (const [key, value] of entries) {
    if (value) next.set(key, value);
    else next.delete(key);
  }
  return next;
}

type Change = Schemas["Change"];

export function applied(world: World, changes: Change[]): World {
  const resources = <T>(
    kind: string,
    read: (change: Change) => T | undefined,
  ) =>
    changes
      .filter(
        ({ type, target }) =>
          target.kind === kind && (type === "Changed" || type === "Deleted"),
      )
      .map((change) => [keyOf(change.target), read(change)] as const);
  const records = <T extends { id: string }>(
    read: (change: Change) => T | undefined,
  ) =>
    changes
      .map(read)
      .flatMap((record) => (record ? [[record.id, record] as const] : []));

  const bindings = resources(
    "ClusterBinding",
    (change) => change.clusterBinding,
  );
  const clusters = resources("EtcdCluster", (change) => change.etcdCluster);
  const backups = resources("EtcdBackup", (change) => change.etcdBackup);
  const restores = resources("EtcdRestore", (change) => change.etcdRestore);
  const operations = records((change) => change.operation);
  const events = records((change) => change.event);
  const base = pruned(world);
  return {
    bindings: updated(base.bindings, bindings),
    clusters: updated(base.clusters, clusters),
    backups: updated(base.backups, backups),
    restores: updated(base.restores, restores),
    operations: updated(base.operations, operations),
    events: updated(base.events, events),
    epoch: base.epoch,
  };
}

function pruned(world: World): World {
  const unfinished = [...world.operations.values()].filter(isUnfinished);
  if (
    world.operations.size - unfinished.length + world.events.size <=
    MOST_RECORDS
  )
    return world;
  return {
    ...world,
    operations: byId(unfinished),
    events: new Map(),
    epoch: world.epoch + 1,
  };
}
