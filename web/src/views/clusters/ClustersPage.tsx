import { Button } from "@mantine/core";
import { Database, Plus, SearchX } from "lucide-react";
import { Link } from "react-router";
import type { Cluster } from "../../api/types";
import { useCaller } from "../../auth/caller";
import { databaseSize } from "../../lib/clusters";
import { count } from "../../lib/format";
import { byName, keyOf, viewOf } from "../../lib/resources";
import { matcher, useUrlState } from "../../lib/urlState";
import { useWorld } from "../../live/FeedProvider";
import { DataTable, SearchBox } from "../../ui/DataTable";
import { PageHeader, Panel } from "../../ui/layout";
import { Empty } from "../../ui/states";
import { PhasePill, standingOf } from "../../ui/status";
import { Quota, Time } from "../../ui/values";

export function CreateClusterButton() {
  if (!useCaller().editsSomewhere) return null;
  return (
    <Button component={Link} to="/new/cluster" leftSection={<Plus size={16} />}>
      Create cluster
    </Button>
  );
}

const searchable = (cluster: Cluster) =>
  [
    keyOf(cluster.metadata),
    standingOf(cluster)[1],
    cluster.spec.version,
    cluster.spec.placement?.clusterBinding,
  ].join(" ");

export function ClustersPage() {
  const all = [...useWorld().clusters.values()];
  const [search, setSearch] = useUrlState("search");
  const matches = matcher(search);
  const clusters = all
    .filter((cluster) => matches(searchable(cluster)))
    .sort(byName);
  return (
    <>
      <PageHeader title="etcd clusters" actions={<CreateClusterButton />} />
      <Panel
        title={count(clusters.length, "cluster")}
        actions={
          all.length > 0 && (
            <SearchBox
              label="Search clusters"
              value={search}
              onChange={setSearch}
            />
          )
        }
        flush
      >
        {all.length === 0 ? (
          <Empty icon={Database} title="No etcd clusters yet">
            Tapestry runs each with mutual TLS, and replaces members that fail.
          </Empty>
        ) : clusters.length === 0 ? (
          <Empty icon={SearchX} title="No cluster matches" />
        ) : (
          <DataTable
            key={search}
            label="etcd clusters"
            rows={clusters}
            rowKey={(cluster) => cluster.metadata.id}
            columns={{
              Name: (cluster) => (
                <>
                  <Link className="name" to={viewOf(cluster)}>
                    {cluster.metadata.name}
                  </Link>
                  <div className="muted small">
                    {cluster.metadata.namespace}
                  </div>
                </>
              ),
              Status: (cluster) => <PhasePill resource={cluster} />,
              Members: ({ spec, status }) =>
                `${status?.readyReplicas ?? 0} of ${spec.size}`,
              Version: ({ spec }) => spec.version,
              "Runs on": ({ spec }) => spec.placement?.clusterBinding ?? "Host",
              Database: (cluster) => (
                <Quota
                  size={databaseSize(cluster)}
                  quota={cluster.status?.quotaBytes}
                />
              ),
              "Last backup": ({ status }) =>
                status?.lastBackupTime ? (
                  <Time at={status.lastBackupTime} />
                ) : (
                  "Never"
                ),
            }}
          />
        )}
      </Panel>
    </>
  );
}
