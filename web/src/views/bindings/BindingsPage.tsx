import { Network } from "lucide-react";
import { useUsableBindings } from "../../api/queries";
import { useCaller } from "../../auth/caller";
import { formatCount, formatNumber } from "../../lib/format";
import { byName } from "../../lib/resources";
import { useCache } from "../../live/FeedProvider";
import { DataTable } from "../../ui/DataTable";
import { PageHeader, Panel } from "../../ui/layout";
import { CreateButton } from "../../ui/links";
import { Empty, LoadingOrFailure } from "../../ui/states";
import { StatusCell } from "../../ui/status";
import { NameCell } from "../../ui/values";
import { LastAnswer } from "./LastAnswer";

export default function BindingsPage() {
  const { isAdmin, isTenant } = useCaller();
  const bind = isAdmin && (
    <CreateButton to="/new/binding">Bind a cluster</CreateButton>
  );

  return (
    <>
      <PageHeader
        title="Bindings"
        subtitle="Kubernetes clusters that are attached to the host."
        actions={bind}
      />
      {isTenant ? <BindingNames /> : <BindingTable />}
    </>
  );
}

function BindingTable() {
  const cache = useCache();
  const bindings = [...cache.bindings.values()].sort(byName);

  return (
    <Panel title={formatCount(bindings.length, "binding")} flush>
      {bindings.length === 0 ? (
        <Empty icon={Network} title="No clusters are bound yet">
          A bound cluster's nodes are mirrored into the host, and etcd can be
          placed on it.
        </Empty>
      ) : (
        <DataTable
          label="Bindings"
          rows={bindings}
          rowKey={(binding) => binding.metadata.id}
          columns={{
            Name: (binding) => <NameCell resource={binding} />,
            Status: (binding) => <StatusCell resource={binding} />,
            Kubernetes: ({ status }) => status?.kubernetesVersion,
            Nodes: ({ status }) => formatNumber(status?.nodeCount ?? 0),
            "Host's pods": ({ status }) =>
              status?.pods && formatNumber(status.podCount ?? 0),
            "Last answered": (binding) => <LastAnswer binding={binding} />,
          }}
        />
      )}
    </Panel>
  );
}

/** A tenant is told only the names. */
function BindingNames() {
  const { data, error, refetch } = useUsableBindings();
  return (
    <Panel title="Where you may place etcd" flush>
      {!data && <LoadingOrFailure error={error} retry={refetch} />}
      {data?.length === 0 && (
        <Empty icon={Network} title="Only on the host cluster">
          An administrator can open a bound cluster to your namespace.
        </Empty>
      )}
      <ul className="rows">
        {data?.map(({ metadata }) => (
          <li key={metadata.id} className="row name" data-tone="neutral">
            <Network size={18} aria-hidden />
            {metadata.name}
          </li>
        ))}
      </ul>
    </Panel>
  );
}
