import { Warehouse } from "lucide-react";
import { useUsableStores } from "../../api/queries";
import type { BackupStore } from "../../api/types";
import { useCaller } from "../../auth/caller";
import { folderUrlOf } from "../../lib/backups";
import { formatCount } from "../../lib/format";
import { byName } from "../../lib/resources";
import { useCache } from "../../live/FeedProvider";
import { DataTable } from "../../ui/DataTable";
import { PageHeader, Panel } from "../../ui/layout";
import { CreateButton } from "../../ui/links";
import { Empty, LoadingOrFailure } from "../../ui/states";
import { StatusCell } from "../../ui/status";
import { NameCell } from "../../ui/values";

const NAME_COLUMN = {
  Name: (store: BackupStore) => <NameCell resource={store} />,
};

const ALL_COLUMNS = {
  ...NAME_COLUMN,
  Status: (store: BackupStore) => <StatusCell resource={store} />,
  Bucket: ({ spec }: BackupStore) => spec && folderUrlOf(spec),
  "Allowed namespaces": ({ spec }: BackupStore) =>
    spec?.allowedNamespaces?.join(", ") || "None",
};

function StoreTable({
  stores,
  columns,
}: {
  stores: BackupStore[];
  columns: typeof NAME_COLUMN;
}) {
  return (
    <Panel title={formatCount(stores.length, "store")} flush>
      {stores.length === 0 ? (
        <Empty icon={Warehouse} title="No backup stores">
          An administrator can share a bucket with tenants, who then need no
          keys of their own.
        </Empty>
      ) : (
        <DataTable
          label="Stores"
          rows={stores.toSorted(byName)}
          rowKey={(store) => store.metadata.id}
          columns={columns}
        />
      )}
    </Panel>
  );
}

/** A tenant is told only the names. */
function UsableStores() {
  const { data, error, refetch } = useUsableStores();
  if (!data) return <LoadingOrFailure error={error} retry={refetch} />;
  return <StoreTable stores={data} columns={NAME_COLUMN} />;
}

export default function StoresPage() {
  const { isAdmin, isTenant } = useCaller();
  const { stores } = useCache();
  return (
    <>
      <PageHeader
        title="Backup stores"
        subtitle="Buckets that the platform shares with tenants."
        actions={
          isAdmin && <CreateButton to="/new/store">Add a store</CreateButton>
        }
      />
      {isTenant ? (
        <UsableStores />
      ) : (
        <StoreTable stores={[...stores.values()]} columns={ALL_COLUMNS} />
      )}
    </>
  );
}
