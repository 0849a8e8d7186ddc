import {
  Autocomplete,
  Button,
  Checkbox,
  NativeSelect,
  Stack,
  TextInput,
} from "@mantine/core";
import { useState } from "react";
import { useNamespaces, useUsableBindings } from "../../api/queries";
import { createCluster } from "../../api/writes";
import { useCaller } from "../../auth/caller";
import { Advanced, CreateForm } from "../../forms/Form";
import { type FormOf, refusal, useForm } from "../../forms/useForm";
import { SIZES, toleranceOf } from "../../lib/clusters";
import { PageHeader, Panel } from "../../ui/layout";
import { Equivalents } from "../../ui/manifests";
import { Notice } from "../../ui/Notice";
import { Pending } from "../../ui/states";
import { NotAllowed } from "../dead-ends";
import { blankDraft, type Draft, manifestOf, POINTERS } from "./draft";

export function NewCluster() {
  const { editsSomewhere } = useCaller();
  const namespaces = useNamespaces();
  if (!editsSomewhere)
    return <NotAllowed needs="the role admin, or editor of a namespace" />;
  return (
    <>
      <PageHeader
        title="Create an etcd cluster"
        back={{ to: "/clusters", label: "etcd clusters" }}
      />
      {namespaces.data ? (
        <ClusterForm
          namespaces={namespaces.data
            .filter(({ editable }) => editable)
            .map(({ name }) => name)}
        />
      ) : (
        <Pending error={namespaces.error} retry={namespaces.refetch} />
      )}
    </>
  );
}

function ClusterForm({ namespaces }: { namespaces: string[] }) {
  const { isAdmin, defaultEtcdVersion } = useCaller();
  const form = useForm(
    blankDraft(namespaces[0] ?? "", defaultEtcdVersion),
    POINTERS,
  );
  const [checked, setChecked] = useState<Draft>();
  const manifest = manifestOf(form.values);
  const namespace = form.values.namespace.trim();
  // A tenant is not told which namespaces a binding allows; the server judges.
  const bindings = (useUsableBindings().data ?? [])
    .filter(
      ({ spec, metadata }) =>
        metadata.name === form.values.binding ||
        !spec ||
        spec.allowedNamespaces?.some(
          (allowed) => allowed === "*" || allowed === namespace,
        ),
    )
    .map(({ metadata }) => metadata.name);

  const request = async (validateOnly?: boolean) => {
    // It is part of the URL, where a bad one would be a 404.
    if (!/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(namespace))
      throw refusal(
        "/metadata/namespace",
        "use lower-case letters, digits and '-', as in team-a",
      );
    return createCluster(manifest, validateOnly);
  };
  const check = (
    <Button
      variant="default"
      disabled={form.busy}
      onClick={async () =>
        setChecked((await form.send(() => request(true))) && form.values)
      }
    >
      Check only
    </Button>
  );

  return (
    <div className="columns">
      <CreateForm
        form={form}
        submitLabel="Create cluster"
        request={request}
        secondary={check}
      >
        <Panel title="Cluster">
          <Stack>
            <div className="fields">
              <TextInput
                label="Name"
                required
                description="Lower-case letters, digits and '-'."
                {...form.text("name")}
              />
              {isAdmin ? (
                <Autocomplete
                  label="Namespace"
                  required
                  description="A new one is made on first use."
                  data={namespaces}
                  {...form.text("namespace")}
                />
              ) : (
                <NativeSelect
                  label="Namespace"
                  data={namespaces}
                  {...form.text("namespace")}
                />
              )}
              <NativeSelect
                label="Members"
                data={SIZES}
                description={toleranceOf(Number(form.values.size))}
                {...form.text("size")}
              />
              <TextInput
                label="etcd version"
                placeholder={defaultEtcdVersion}
                {...form.text("version")}
              />
              <TextInput
                label="Volume size"
                description="For each member. It can grow later."
                {...form.text("volume")}
              />
              <NativeSelect
                label="Runs on"
                description="It cannot move later."
                data={[{ value: "", label: "The host cluster" }, ...bindings]}
                {...form.text("binding")}
              />
            </div>
            <Checkbox
              label="Protect from deletion"
              description="Deletes are refused until this is turned off."
              {...form.flag("protect")}
            />
          </Stack>
        </Panel>
        <AdvancedFields form={form} />
        {checked === form.values && (
          <Notice tone="good" urgent>
            The server would accept this. Nothing has been created.
          </Notice>
        )}
      </CreateForm>
      <Equivalents plural="etcdclusters" manifest={manifest} />
    </div>
  );
}

function AdvancedFields({ form }: { form: FormOf<Draft> }) {
  const services = [
    { value: "ClusterIP", label: "Only inside Kubernetes" },
    { value: "NodePort", label: "Through a NodePort" },
    { value: "LoadBalancer", label: "Through a load balancer" },
  ];
  return (
    <>
      <Advanced label="Storage and scheduling">
        <div className="fields">
          <TextInput
            label="Storage class"
            description="Empty for the default class."
            {...form.text("storageClass")}
          />
          <TextInput
            label="Database quota"
            description="Empty for 40% of the volume, at most 8Gi."
            {...form.text("quota")}
          />
          <TextInput
            label="CPU request"
            description="Such as 500m."
            {...form.text("cpu")}
          />
          <TextInput
            label="Memory request"
            description="Such as 1Gi."
            {...form.text("memory")}
          />
        </div>
        <TextInput
          label="Node selector"
          description="Such as disk=ssd, pool=etcd."
          {...form.text("nodeSelector")}
        />
        <Checkbox
          label="Never put two members on one node"
          {...form.flag("spread")}
        />
        <Checkbox
          label="Keep the volumes when the cluster is deleted"
          {...form.flag("retain")}
        />
      </Advanced>
      <Advanced label="Network and TLS">
        <NativeSelect
          label="Clients connect"
          data={services}
          {...form.text("service")}
        />
        <Checkbox
          label="Mutual TLS"
          description="Without it, all who can reach the cluster can read and write. It cannot change later."
          {...form.flag("tls")}
        />
        {form.values.tls && (
          <TextInput
            label="More names for the certificate"
            description="Host names or addresses, with commas between."
            {...form.text("extraNames")}
          />
        )}
      </Advanced>
    </>
  );
}
