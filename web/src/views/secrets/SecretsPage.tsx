import { KeyRound } from "lucide-react";
import { useNamespaces, useSecrets } from "../../api/queries";
import { useCaller } from "../../auth/caller";
import { pathOf } from "../../lib/resources";
import { useCache } from "../../live/FeedProvider";
import { DataTable } from "../../ui/DataTable";
import { PageHeader, Panel } from "../../ui/layout";
import { CreateButton } from "../../ui/links";
import { NamespacePicker, useChosenNamespace } from "../../ui/NamespacePicker";
import { Empty, LoadingOrFailure } from "../../ui/states";
import { Mono, NameCell, Time } from "../../ui/values";
import { UsedBy } from "./UsedBy";
import { usesIn } from "./uses";

const none = (
  <Empty icon={KeyRound} title="No Secrets">
    They hold the keys of buckets, age keys and CAs. Those that kubectl made are
    not listed.
  </Empty>
);

function SecretTable({ namespace }: { namespace: string }) {
  const { data, error, refetch } = useSecrets(namespace);
  const uses = usesIn(useCache(), namespace);
  if (!data) return <LoadingOrFailure error={error} retry={refetch} />;
  if (data.length === 0) return none;

  return (
    <DataTable
      isMain
      label="Secrets"
      rows={data}
      rowKey={(secret) => secret.metadata.id}
      columns={{
        Name: (secret) => <NameCell resource={secret} />,
        Keys: ({ keys }) => <Mono>{keys.join(", ")}</Mono>,
        "Used by": ({ metadata }) => (
          <UsedBy resources={uses.get(metadata.name)} />
        ),
        Created: ({ metadata }) => <Time at={metadata.creationTimestamp} />,
      }}
    />
  );
}

export default function SecretsPage() {
  const { data, error, refetch } = useNamespaces();
  const names = data?.map(({ name }) => name) ?? [];
  const namespace = useChosenNamespace(names);
  const { mayEdit, editsSomewhere } = useCaller();
  const formPath = pathOf(["new", "secret"], {
    namespace: mayEdit(namespace) ? namespace : undefined,
  });

  return (
    <>
      <PageHeader
        title="Secrets"
        actions={
          editsSomewhere && (
            <CreateButton to={formPath}>Create Secret</CreateButton>
          )
        }
      />
      <Panel
        title={namespace ? `In ${namespace}` : "In no namespace yet"}
        actions={<NamespacePicker names={names} />}
        flush
      >
        {namespace && <SecretTable namespace={namespace} />}
        {!namespace &&
          (data ? none : <LoadingOrFailure error={error} retry={refetch} />)}
      </Panel>
    </>
  );
}
