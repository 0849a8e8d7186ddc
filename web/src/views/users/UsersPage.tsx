import { useCaller } from "../../auth/caller";
import { clusterKeyOf } from "../../lib/backups";
import { formatCount } from "../../lib/format";
import { matcher, useUrlState } from "../../lib/urlState";
import { useCache } from "../../live/FeedProvider";
import { SearchBox } from "../../ui/filters";
import { PageHeader, Panel } from "../../ui/layout";
import { CreateButton } from "../../ui/links";
import { UserTable } from "./UserTable";

export default function UsersPage() {
  const [search] = useUrlState("search");
  const matches = matcher(search);
  const users = [...useCache().users.values()].filter((user) => {
    const prefixes = user.spec.grants.map(({ prefix }) => prefix);
    return matches(
      [user.metadata.name, clusterKeyOf(user), ...prefixes].join(" "),
    );
  });
  const add = useCaller().editsSomewhere && (
    <CreateButton to="/new/user">Add a user</CreateButton>
  );

  return (
    <>
      <PageHeader
        title="Users"
        subtitle="The applications that have credentials of their own for an etcd cluster."
        actions={add}
      />
      <Panel
        title={formatCount(users.length, "user")}
        actions={<SearchBox label="Search names and prefixes" />}
        flush
      >
        <UserTable users={users} />
      </Panel>
    </>
  );
}
