import { Users } from "lucide-react";
import type { Cluster, Schemas, User } from "../../api/types";
import { useCaller } from "../../auth/caller";
import { belongsTo, clusterKeyOf } from "../../lib/backups";
import { byName, pathOf } from "../../lib/resources";
import { useCache } from "../../live/FeedProvider";
import { DataTable } from "../../ui/DataTable";
import { Panel } from "../../ui/layout";
import { LinkButton } from "../../ui/links";
import { Empty } from "../../ui/states";
import { StatusCell } from "../../ui/status";
import { Mono, NameCell } from "../../ui/values";

export const ACCESS_LABELS = { Read: "Read", ReadWrite: "Read and write" };
const MOST_GRANTS_IN_A_ROW = 3;

export function Grants({
  grants,
  most,
}: {
  grants: Schemas["Grant"][];
  most?: number;
}) {
  const shown = grants.slice(0, most);
  if (grants.length === 0) return "No keys";
  return (
    <>
      {shown.map(({ prefix, access }) => (
        <div key={prefix + access}>
          <Mono>{prefix}</Mono>{" "}
          <span className="muted">{ACCESS_LABELS[access].toLowerCase()}</span>
        </div>
      ))}
      {grants.length > shown.length && (
        <div className="muted">and {grants.length - shown.length} more</div>
      )}
    </>
  );
}

export function UserTable({ users }: { users: User[] }) {
  if (users.length === 0) {
    return (
      <Empty icon={Users} title="No users">
        A user gives one application credentials of its own, and the right to
        some prefixes.
      </Empty>
    );
  }
  return (
    <DataTable
      isMain
      label="Users"
      rows={users.toSorted(byName)}
      rowKey={(user) => user.metadata.id}
      columns={{
        Name: (user) => (
          <NameCell resource={user} detail={clusterKeyOf(user)} />
        ),
        Status: (user) => <StatusCell resource={user} />,
        "Signs in with": ({ spec }) => spec.authentication,
        Grants: ({ spec }) => (
          <Grants grants={spec.grants} most={MOST_GRANTS_IN_A_ROW} />
        ),
      }}
    />
  );
}

/** A cluster's tab. */
export function ClusterUsers({ cluster }: { cluster: Cluster }) {
  const { namespace, name } = cluster.metadata;
  const users = [...useCache().users.values()].filter(belongsTo(cluster));
  const add = useCaller().mayEdit(namespace) && (
    <LinkButton size="xs" to={pathOf(["new", "user", namespace, name])}>
      Add a user
    </LinkButton>
  );
  return (
    <Panel title="Users" actions={add} flush>
      <UserTable users={users} />
    </Panel>
  );
}
