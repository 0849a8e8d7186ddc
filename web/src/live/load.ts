/** Lists everything that the cache holds. */

import { api, bodyOf, readAll, readPages } from "../api/client";
import { listBindings, listStores } from "../api/queries";
import type { Operation } from "../api/types";
import { byId, byKey, EMPTY_CACHE, type ResourceCache } from "./cache";

/**
 * The clusters come first, since the fleet can be shown with them alone. Their
 * cursor is older than every other list, so following it misses nothing.
 */
export async function loadClusters(signal: AbortSignal) {
  const pages = await readPages((query) =>
    bodyOf(api.GET("/api/v1/etcdclusters", { params: { query }, signal })),
  );
  const clusters = byKey(pages.flatMap((page) => page.items));
  return { cache: { ...EMPTY_CACHE, clusters }, cursor: pages[0].cursor };
}

const listOperations = (state: Operation["state"], signal: AbortSignal) =>
  readAll((query) =>
    bodyOf(
      api.GET("/api/v1/operations", {
        params: { query: { ...query, state } },
        signal,
      }),
    ),
  );

async function loadPlatform(signal: AbortSignal) {
  const [bindings, stores, policies] = await Promise.all([
    listBindings(signal),
    listStores(signal),
    readAll((query) =>
      bodyOf(api.GET("/api/v1/tenantpolicies", { params: { query }, signal })),
    ),
  ]);
  return {
    bindings: byKey(bindings),
    stores: byKey(stores),
    policies: byKey(policies),
  };
}

export async function loadRest(
  cache: ResourceCache,
  isTenant: boolean,
  signal: AbortSignal,
): Promise<ResourceCache> {
  const [backups, restores, users, pending, running, platform] =
    await Promise.all([
      readAll((query) =>
        bodyOf(api.GET("/api/v1/etcdbackups", { params: { query }, signal })),
      ),
      readAll((query) =>
        bodyOf(api.GET("/api/v1/etcdrestores", { params: { query }, signal })),
      ),
      readAll((query) =>
        bodyOf(api.GET("/api/v1/etcdusers", { params: { query }, signal })),
      ),
      listOperations("Pending", signal),
      listOperations("Running", signal),
      isTenant ? {} : loadPlatform(signal),
    ]);
  return {
    ...cache,
    ...platform,
    backups: byKey(backups),
    restores: byKey(restores),
    users: byKey(users),
    operations: byId([...pending, ...running]),
    isWhole: true,
  };
}
