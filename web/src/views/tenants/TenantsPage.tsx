import { Building2, Scale } from "lucide-react";
import { Link } from "react-router";
import { useNamespaces, useUsage } from "../../api/queries";
import { useCaller } from "../../auth/caller";
import { byName, pathOf } from "../../lib/resources";
import { matcher, useUrlState } from "../../lib/urlState";
import { useCache } from "../../live/FeedProvider";
import { DataTable } from "../../ui/DataTable";
import { SearchBox } from "../../ui/filters";
import { PageHeader, Panel } from "../../ui/layout";
import { CreateButton } from "../../ui/links";
import { Empty, LoadingOrFailure } from "../../ui/states";
import { StatusCell } from "../../ui/status";
import { NameCell } from "../../ui/values";
import { Usage, usageLabel } from "./Usage";

const SHOWN_USES = ["clusters", "members", "storage", "backups"];
/** Each row is a request of its own. */
const TENANTS_IN_A_PAGE = 10;

function UsageCell({ namespace, name }: { namespace: string; name: string }) {
  const { data, error } = useUsage(namespace);
  const usage = data?.resources.find((each) => each.name === name);
  if (usage) return <Usage usage={usage} />;
  return <span className="muted">{error ? "Not known" : "…"}</span>;
}

function Tenants() {
  const { data, error, refetch } = useNamespaces();
  const [search] = useUrlState("search");
  const names = data?.map(({ name }) => name).filter(matcher(search));
  const uses = SHOWN_USES.map((name) => [
    usageLabel(name),
    (namespace: string) => <UsageCell namespace={namespace} name={name} />,
  ]);
  const nameCell = (namespace: string) => (
    <Link className="name" to={pathOf(["tenants", namespace])}>
      {namespace}
    </Link>
  );

  return (
    <Panel
      title="Use against the limits"
      actions={<SearchBox label="Search tenants" />}
      flush
    >
      {!names && <LoadingOrFailure error={error} retry={refetch} />}
      {names?.length === 0 && (
        <Empty icon={Building2} title="No tenants">
          A tenant is a namespace. It is made on first use.
        </Empty>
      )}
      {names && names.length > 0 && (
        <DataTable
          isMain
          pageSize={TENANTS_IN_A_PAGE}
          label="Tenants"
          rows={names}
          rowKey={(namespace) => namespace}
          columns={{ Namespace: nameCell, ...Object.fromEntries(uses) }}
        />
      )}
    </Panel>
  );
}

function Policies() {
  const policies = [...useCache().policies.values()].sort(byName);
  return (
    <Panel title="Policies" flush>
      {policies.length === 0 ? (
        <Empty icon={Scale} title="No policies">
          A policy says how much some tenants may order, what their clusters get
          by default, and how those are backed up.
        </Empty>
      ) : (
        <DataTable
          label="Policies"
          rows={policies}
          rowKey={(policy) => policy.metadata.id}
          columns={{
            Name: (policy) => <NameCell resource={policy} />,
            Status: (policy) => <StatusCell resource={policy} />,
            Namespaces: ({ spec }) => spec.namespaces.join(", "),
            Clusters: ({ status }) => status?.clusterCount ?? 0,
            "Backs up to": ({ spec }) => spec.backup?.storeName,
          }}
        />
      )}
    </Panel>
  );
}

export default function TenantsPage() {
  const { isAdmin, isTenant } = useCaller();
  return (
    <>
      <PageHeader
        title="Tenants"
        actions={
          isAdmin && <CreateButton to="/new/policy">Add a policy</CreateButton>
        }
      />
      <Tenants />
      {!isTenant && <Policies />}
    </>
  );
}
