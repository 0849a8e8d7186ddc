import { useQuery } from "@tanstack/react-query";
import { api, bodyOf } from "../../api/client";
import type { Cluster, Schemas } from "../../api/types";
import { MINUTE, SECOND } from "../../lib/time";

export type Reading = Schemas["Diagnostics"] & {
  at: number;
};

const READ_EVERY = 3 * SECOND;
const KEPT_FOR = 5 * MINUTE;

/** The members' diagnostics since the view was opened, the oldest first. */
export function useReadings({ metadata, status }: Cluster) {
  const path = { namespace: metadata.namespace ?? "", name: metadata.name };
  return useQuery({
    queryKey: ["diagnostics", metadata.id],
    queryFn: async ({ signal, client, queryKey }): Promise<Reading[]> => {
      const params = { path, query: { window: "30s" } };
      const reply = await bodyOf(
        api.GET(
          "/api/v1/namespaces/{namespace}/etcdclusters/{name}/diagnostics",
          { params, signal },
        ),
      );
      const now = Date.now();
      const earlier = client.getQueryData<Reading[]>(queryKey) ?? [];
      return [
        ...earlier.filter(({ at }) => now - at < KEPT_FOR),
        { ...reply, at: now },
      ];
    },
    enabled: (status?.members ?? []).length > 0,
    refetchInterval: READ_EVERY,
    structuralSharing: false,
    gcTime: 0,
  });
}
