import { Stack } from "@mantine/core";
import type { Cluster, Schemas } from "../../api/types";
import { create } from "../../api/writes";
import { useCaller } from "../../auth/caller";
import { COMMON } from "../../fields/common";
import { USER } from "../../fields/others";
import { CreateForm } from "../../forms/Form";
import { Input } from "../../forms/Input";
import { useForm } from "../../forms/useForm";
import { usesTls } from "../../lib/clusters";
import { dialogPath, resourcePath, targetOf } from "../../lib/resources";
import { PageHeader, Panel } from "../../ui/layout";
import { LinkButton } from "../../ui/links";
import { Notice } from "../../ui/Notice";
import { ClusterGate } from "../ClusterGate";
import { EquivalentRequests } from "../yaml/EquivalentRequests";
import { BLANK_GRANT, UserFields } from "./UserFields";

export default function NewUser() {
  return (
    <ClusterGate title="Add a user" form="user">
      {(cluster) => <FormPage cluster={cluster} />}
    </ClusterGate>
  );
}

function FormPage({ cluster }: { cluster: Cluster }) {
  const { name } = cluster.metadata;
  return (
    <>
      <PageHeader
        title={`Add a user to ${name}`}
        back={{ to: `${resourcePath(cluster)}/users`, label: name }}
      />
      {cluster.spec.security?.auth?.enabled ? (
        <UserForm key={cluster.metadata.id} cluster={cluster} />
      ) : (
        <NeedsAuthentication cluster={cluster} />
      )}
    </>
  );
}

function NeedsAuthentication({ cluster }: { cluster: Cluster }) {
  const isCorrectable = useCaller().mayChange(cluster) && usesTls(cluster);
  return (
    <Notice
      tone="warning"
      title="The cluster has authentication off, so no grant would hold"
    >
      {usesTls(cluster)
        ? "Turning it on restarts nothing, and the root certificate goes on working."
        : "Authentication needs TLS, which this cluster was made without."}
      {isCorrectable && (
        <div>
          <LinkButton
            mt={6}
            size="xs"
            to={dialogPath(targetOf(cluster), "settings")}
          >
            Turn authentication on
          </LinkButton>
        </div>
      )}
    </Notice>
  );
}

function UserForm({ cluster: { metadata } }: { cluster: Cluster }) {
  const form = useForm<Schemas["EtcdUserManifest"]>({
    apiVersion: "etcd.etcd.io/v1alpha1",
    kind: "EtcdUser",
    metadata: { name: undefined, namespace: metadata.namespace },
    spec: {
      clusterName: metadata.name,
      authentication: "Certificate",
      grants: [BLANK_GRANT],
    },
  });

  return (
    <div className="columns">
      <CreateForm
        form={form}
        submitLabel="Add user"
        writes={() => [create(form.draft)]}
      >
        <Panel title="User">
          <Stack>
            <Input field={COMMON.name} />
            <Input field={USER.authentication} />
            <UserFields />
          </Stack>
        </Panel>
      </CreateForm>
      <EquivalentRequests manifest={form.draft} />
    </div>
  );
}
