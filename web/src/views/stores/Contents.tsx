/** What a store's bucket holds for one namespace, each with the way to restore it. */

import { useQuery } from "@tanstack/react-query";
import { Archive } from "lucide-react";
import { api, bodyOf, readPages } from "../../api/client";
import { useNamespaces } from "../../api/queries";
import type { Schemas } from "../../api/types";
import { useCaller } from "../../auth/caller";
import { formatBytes, formatDateTime, formatNumber } from "../../lib/format";
import { endOf } from "../../lib/recovery";
import { newestFirst } from "../../lib/resources";
import { type RestoreQuery, restorePath } from "../../lib/restores";
import { useUrlState } from "../../lib/urlState";
import { DataTable } from "../../ui/DataTable";
import { FilterSelect } from "../../ui/filters";
import { Panel } from "../../ui/layout";
import { LinkButton } from "../../ui/links";
import { NamespacePicker, useChosenNamespace } from "../../ui/NamespacePicker";
import { Empty, LoadingOrFailure } from "../../ui/states";

function useListing(name: string, namespace: string) {
  return useQuery({
    queryKey: ["objects", name, namespace],
    queryFn: async ({ signal }) => {
      const path = { namespace, name };
      const pages = await readPages((query) =>
        bodyOf(
          api.GET(
            "/api/v1/namespaces/{namespace}/backupstores/{name}/objects",
            { params: { path, query }, signal },
          ),
        ),
      );
      const snapshots = pages
        .flatMap((page) => page.items)
        .sort(newestFirst((item) => item.createdAt));
      return { snapshots, windows: pages.flatMap((page) => page.windows) };
    },
    enabled: namespace !== "",
    refetchOnWindowFocus: false,
  });
}

interface Row {
  cluster: string;
  holds: string;
  version?: string;
  size?: number;
  query: RestoreQuery;
}

function rowsOf(
  snapshots: Schemas["StoredSnapshot"][],
  windows: Schemas["StoredWindow"][],
): Row[] {
  const newestVersion = new Map(
    snapshots.toReversed().map((item) => [item.clusterName, item.etcdVersion]),
  );
  const logs = windows
    .toReversed()
    .flatMap(({ clusterName, location, firstTime, lastTime, ...window }) => {
      if (!firstTime || !lastTime) return [];
      return {
        cluster: clusterName,
        holds: `Every second from ${formatDateTime(firstTime)} until ${formatDateTime(lastTime)}`,
        version: newestVersion.get(clusterName),
        query: { object: location.object, ...endOf(window) },
      };
    });
  const points = snapshots.map(
    ({
      clusterName,
      location,
      createdAt,
      etcdRevision,
      etcdVersion,
      size,
    }) => ({
      cluster: clusterName,
      holds: `The snapshot of ${formatDateTime(createdAt)}, at revision ${formatNumber(etcdRevision)}`,
      version: etcdVersion,
      size,
      query: { object: location.object },
    }),
  );
  return [...logs, ...points];
}

export function Contents({ store }: { store: string }) {
  const names = useNamespaces().data?.map(({ name }) => name) ?? [];
  const namespace = useChosenNamespace(names);
  const [chosen] = useUrlState("cluster");
  const mayRestore = useCaller().mayEdit(namespace);
  const { data, error, refetch, isEnabled } = useListing(store, namespace);

  const all = data ? rowsOf(data.snapshots, data.windows) : [];
  const rows = all.filter(({ cluster }) => !chosen || cluster === chosen);
  const clusters = [...new Set(all.map(({ cluster }) => cluster))].sort();
  const restoreCell = ({ cluster, version, query, holds }: Row) => (
    <LinkButton
      size="xs"
      aria-label={`Restore ${cluster}: ${holds}`}
      to={restorePath(namespace, { store, cluster, version, ...query })}
    >
      Restore
    </LinkButton>
  );

  return (
    <Panel title="In the bucket" flush>
      <search className="filters">
        <NamespacePicker names={names} />
        <FilterSelect name="cluster" none="Every cluster" options={clusters} />
      </search>
      {!isEnabled && (
        <Empty icon={Archive} title="Name a namespace to see its folder" />
      )}
      {isEnabled && !data && <LoadingOrFailure error={error} retry={refetch} />}
      {data && rows.length === 0 && (
        <Empty
          icon={Archive}
          title={`Nothing is stored for ${chosen || namespace}`}
        />
      )}
      {rows.length > 0 && (
        <DataTable
          isMain
          label="In the bucket"
          rows={rows}
          rowKey={({ query }) =>
            `${query.object} ${query.timeline} ${query.to}`
          }
          columns={{
            Holds: ({ holds }) => holds,
            Cluster: ({ cluster }) => cluster,
            etcd: ({ version }) => version,
            Size: ({ size }) =>
              size === undefined ? undefined : formatBytes(size),
            ...(mayRestore && { Action: restoreCell }),
          }}
        />
      )}
    </Panel>
  );
}
