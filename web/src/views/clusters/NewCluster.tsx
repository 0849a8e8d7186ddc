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
import type { Binding } from "../../api/types";
import { createCluster } from "../../api/writes";
import { useCaller } from "../../auth/caller";
import { CreateForm } from "../../forms/Form";
import { fieldError, useForm } from "../../forms/useForm";
import { describeFaultTolerance, SIZES } from "../../lib/clusters";
import { PageHeader, Panel } from "../../ui/layout";
import { EquivalentRequests } from "../../ui/manifests";
import { Notice } from "../../ui/Notice";
import { LoadingOrFailure } from "../../ui/states";
import { NotAllowed } from "../errorPages";
import { AdvancedFields } from "./AdvancedFields";
import { blankDraft, type Draft, manifestOf, POINTERS } from "./draft";

const NAMESPACE_NAME = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;

/**
 * A tenant is not told which namespaces a binding allows; the server judges.
 */
function mayHost({ spec }: Binding, namespace: string): boolean {
  if (!spec) return true;
  const allowed = spec.allowedNamespaces ?? [];
  return allowed.includes("*") || allowed.includes(namespace);
}

export function NewCluster() {
  const { editsSomewhere } = useCaller();
  const namespaces = useNamespaces();
  if (!editsSomewhere) {
    return <NotAllowed needs="the role admin, or editor of a namespace" />;
  }

  const editable = namespaces.data?.filter((namespace) => namespace.editable);

  return (
    <>
      <PageHeader
        title="Create an etcd cluster"
        back={{ to: "/clusters", label: "etcd clusters" }}
      />
      {editable ? (
        <ClusterForm namespaces={editable.map(({ name }) => name)} />
      ) : (
        <LoadingOrFailure error={namespaces.error} retry={namespaces.refetch} />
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
  const [checkedDraft, setCheckedDraft] = useState<Draft>();
  const manifest = manifestOf(form.values);
  const namespace = form.values.namespace.trim();
  const usableBindings = useUsableBindings().data ?? [];
  const bindings = usableBindings
    .filter(
      (binding) =>
        binding.metadata.name === form.values.binding ||
        mayHost(binding, namespace),
    )
    .map(({ metadata }) => metadata.name);

  const request = async (validateOnly?: boolean) => {
    // The namespace is part of the URL, where a bad one would be a 404.
    if (!NAMESPACE_NAME.test(namespace)) {
      throw fieldError(
        "/metadata/namespace",
        "use lower-case letters, digits and '-', as in team-a",
      );
    }
    return createCluster(manifest, validateOnly);
  };

  const checkOnly = async () => {
    const result = await form.send(() => request(true));
    setCheckedDraft(result ? form.values : undefined);
  };

  const checkButton = (
    <Button variant="default" disabled={form.busy} onClick={checkOnly}>
      Check only
    </Button>
  );

  return (
    <div className="columns">
      <CreateForm
        form={form}
        submitLabel="Create cluster"
        request={request}
        secondary={checkButton}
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
                description={describeFaultTolerance(Number(form.values.size))}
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
        {checkedDraft === form.values && (
          <Notice tone="good" urgent>
            The server would accept this. Nothing has been created.
          </Notice>
        )}
      </CreateForm>
      <EquivalentRequests plural="etcdclusters" manifest={manifest} />
    </div>
  );
}
