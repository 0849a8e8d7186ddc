/** Reads of what the change feed does not carry to every caller. */

import { useQuery } from "@tanstack/react-query";
import { SECOND } from "../lib/time";
import { api, bodyOf, readAll } from "./client";
import type { Secret } from "./types";

const POLL_INTERVAL = 30 * SECOND;

export const listBindings = (signal: AbortSignal) =>
  readAll((query) =>
    bodyOf(api.GET("/api/v1/clusterbindings", { params: { query }, signal })),
  );

export const listStores = (signal: AbortSignal) =>
  readAll((query) =>
    bodyOf(api.GET("/api/v1/backupstores", { params: { query }, signal })),
  );

/** A tenant's feed has no bindings, so their names are polled. */
export function useUsableBindings() {
  return useQuery({
    queryKey: ["bindings"],
    queryFn: ({ signal }) => listBindings(signal),
    refetchInterval: POLL_INTERVAL,
  });
}

/** Likewise the stores. */
export function useUsableStores() {
  return useQuery({
    queryKey: ["stores"],
    queryFn: ({ signal }) => listStores(signal),
    refetchInterval: POLL_INTERVAL,
  });
}

export function useNamespaces() {
  return useQuery({
    queryKey: ["namespaces"],
    queryFn: async ({ signal }) => {
      const list = await bodyOf(api.GET("/api/v1/namespaces", { signal }));
      return list.items;
    },
  });
}

/** They can be listed only by namespace. The feed says when to read again. */
export function useSecrets(namespace: string) {
  return useQuery({
    queryKey: ["secrets", namespace],
    queryFn: async ({ signal }): Promise<Secret[]> => {
      const path = { namespace };
      const secrets = await readAll((query) =>
        bodyOf(
          api.GET("/api/v1/namespaces/{namespace}/secrets", {
            params: { path, query },
            signal,
          }),
        ),
      );
      return secrets.map((secret) => ({ ...secret, kind: "Secret" }));
    },
    enabled: namespace !== "",
  });
}

export function useUsage(namespace: string) {
  return useQuery({
    queryKey: ["usage", namespace],
    queryFn: ({ signal }) =>
      bodyOf(
        api.GET("/api/v1/namespaces/{namespace}/usage", {
          params: { path: { namespace } },
          signal,
        }),
      ),
    refetchInterval: POLL_INTERVAL,
  });
}
