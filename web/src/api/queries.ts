/** Reads of what the change feed does not carry to every caller. */

import { useQuery } from "@tanstack/react-query";
import { api, body, everyPage } from "./client";

export const listBindings = (signal: AbortSignal) =>
  everyPage((query) =>
    body(api.GET("/api/v1/clusterbindings", { params: { query }, signal })),
  );

/** A tenant's feed has no bindings, so their names are polled. */
export const useUsableBindings = () =>
  useQuery({
    queryKey: ["bindings"],
    queryFn: async ({ signal }) => (await listBindings(signal)).items,
    refetchInterval: 30_000,
  });

export const useNamespaces = () =>
  useQuery({
    queryKey: ["namespaces"],
    queryFn: async ({ signal }) =>
      (await body(api.GET("/api/v1/namespaces", { signal }))).items,
  });

export const useSecrets = (namespace: string) =>
  useQuery({
    queryKey: ["secrets", namespace],
    queryFn: async ({ signal }) => {
      const path = { namespace };
      return (
        await everyPage((query) =>
          body(
            api.GET("/api/v1/namespaces/{namespace}/secrets", {
              params: { path, query },
              signal,
            }),
          ),
        )
      ).items;
    },
  });
