import { Database, SearchX } from "lucide-react";
import { useMemo } from "react";
import type { Cluster } from "../../api/types";
import { useNow } from "../../lib/clock";
import {
  databaseSize,
  describeMembers,
  describeWantedVersion,
} from "../../lib/clusters";
import { formatCount, formatNumber } from "../../lib/format";
import { useUrlQuery } from "../../lib/urlState";
import { useCache } from "../../live/FeedProvider";
import { DataTable } from "../../ui/DataTable";
import { FilterSelect, SearchBox } from "../../ui/filters";
import { PageHeader, Panel } from "../../ui/layout";
import { LinkButton } from "../../ui/links";
import { Empty } from "../../ui/states";
import { StatusPill } from "../../ui/status";
import { NameCell, QuotaMeter, Time } from "../../ui/values";
import { CreateClusterButton } from "./CreateClusterButton";
import {
  type Entry,
  entriesOf,
  ORDERS,
  STATES,
  selectEntries,
  valuesOf,
} from "./fleet";

export default function ClustersPage() {
  const { clusters } = useCache();
  const now = useNow();
  const [query] = useUrlQuery();
  const entries = useMemo(
    () => entriesOf(clusters.values(), now),
    [clusters, now],
  );
  const selected = selectEntries(entries, query);

  const total = formatCount(entries.length, "cluster");
  const title =
    selected.length < entries.length
      ? `${formatNumber(selected.length)} of ${total}`
      : total;

  return (
    <>
      <PageHeader title="etcd clusters" actions={<CreateClusterButton />} />
      <Panel title={title} flush>
        {entries.length === 0 ? (
          <Empty icon={Database} title="No etcd clusters yet">
            Tapestry runs each with mutual TLS, and replaces members that fail.
          </Empty>
        ) : (
          <Filters entries={entries} />
        )}
        {entries.length > 0 && selected.length === 0 && (
          <Empty
            icon={SearchX}
            title="No cluster matches"
            action={<LinkButton to="/clusters">Clear the filters</LinkButton>}
          />
        )}
        {selected.length > 0 && (
          <ClusterTable clusters={selected.map(({ cluster }) => cluster)} />
        )}
      </Panel>
    </>
  );
}

function Filters({ entries }: { entries: Entry[] }) {
  const states = STATES.map(({ value, label, has }) => ({
    value,
    label: `${label} (${formatNumber(entries.filter(has).length)})`,
  }));

  return (
    <search className="filters">
      <SearchBox label="Search clusters" />
      <FilterSelect name="state" none="Every state" options={states} />
      <FilterSelect
        name="namespace"
        none="Every namespace"
        options={valuesOf(entries, "namespace")}
      />
      <FilterSelect
        name="version"
        none="Every version"
        options={valuesOf(entries, "version")}
      />
      <FilterSelect
        name="binding"
        none="Anywhere"
        options={valuesOf(entries, "binding")}
      />
      <FilterSelect
        name="order"
        label="Order"
        none="By name"
        options={ORDERS}
      />
    </search>
  );
}

function ActualAndWanted({
  actual,
  wanted,
}: {
  actual: string;
  wanted?: string;
}) {
  return (
    <>
      {actual}
      {wanted && <div className="muted small">{wanted}</div>}
    </>
  );
}

function ClusterTable({ clusters }: { clusters: Cluster[] }) {
  return (
    <DataTable
      isMain
      label="etcd clusters"
      rows={clusters}
      rowKey={(cluster) => cluster.metadata.id}
      columns={{
        Name: (cluster) => (
          <NameCell resource={cluster} detail={cluster.metadata.namespace} />
        ),
        Status: (cluster) => <StatusPill resource={cluster} />,
        Members: (cluster) => {
          const { serving, wanted } = describeMembers(cluster);
          return <ActualAndWanted actual={serving} wanted={wanted} />;
        },
        Version: (cluster) => (
          <ActualAndWanted
            actual={cluster.status?.version ?? "—"}
            wanted={describeWantedVersion(cluster)}
          />
        ),
        "Runs on": ({ spec }) => spec.placement?.clusterBinding ?? "Host",
        Database: (cluster) => (
          <QuotaMeter
            size={databaseSize(cluster)}
            quota={cluster.status?.quotaBytes}
          />
        ),
        "Last backup": ({ status }) =>
          status?.lastBackupTime ? <Time at={status.lastBackupTime} /> : "None",
      }}
    />
  );
}
