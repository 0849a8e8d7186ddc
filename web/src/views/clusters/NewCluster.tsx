import { Button, Stack } from "@mantine/core";
import { useState } from "react";
import { useUsableBindings } from "../../api/queries";
import type { Binding, Schemas } from "../../api/types";
import { check, create } from "../../api/writes";
import { useCaller } from "../../auth/caller";
import { CLUSTER } from "../../fields/cluster";
import { COMMON } from "../../fields/common";
import { CreateForm } from "../../forms/Form";
import { Input } from "../../forms/Input";
import {
  NamespaceInput,
  useEditableNamespaces,
} from "../../forms/NamespaceInput";
import { useForm } from "../../forms/useForm";
import { describeFaultTolerance } from "../../lib/clusters";
import { withValue } from "../../lib/documents";
import { PageHeader, Panel } from "../../ui/layout";
import { Notice } from "../../ui/Notice";
import { NotAnEditor } from "../errorPages";
import { EquivalentRequests } from "../yaml/EquivalentRequests";
import { NetworkFields, SchedulingFields } from "./SettingFields";

type Manifest = Schemas["EtcdClusterManifest"];

/** What is left out gets the default of the tenant's policy, or the API's. */
const blankManifest = (namespace: string | undefined): Manifest => ({
  apiVersion: "etcd.etcd.io/v1alpha1",
  kind: "EtcdCluster",
  metadata: { name: undefined, namespace },
  spec: { size: 3 },
});

/** Without the settings that are hidden while TLS is off. */
function manifestOf(draft: Manifest): Manifest {
  if (draft.spec.security?.tls?.enabled !== false) return draft;
  return withValue(draft, "/spec/security", { tls: { enabled: false } });
}

/** A tenant is not told which namespaces a binding allows; the server judges. */
function mayHost({ spec }: Binding, namespace = ""): boolean {
  if (!spec) return true;
  const allowed = spec.allowedNamespaces ?? [];
  return allowed.includes("*") || allowed.includes(namespace);
}

function MainFields({ manifest }: { manifest: Manifest }) {
  const { defaultEtcdVersion } = useCaller();
  const bindings = (useUsableBindings().data ?? [])
    .filter((binding) => mayHost(binding, manifest.metadata?.namespace))
    .map(({ metadata }) => metadata.name);

  return (
    <Panel title="Cluster">
      <Stack>
        <div className="fields">
          <Input field={COMMON.name} />
          <NamespaceInput />
          <Input
            field={CLUSTER.size}
            help={describeFaultTolerance(manifest.spec.size ?? 3)}
          />
          <Input
            field={CLUSTER.version}
            help={`Empty for the default: ${defaultEtcdVersion}, or the policy's.`}
          />
          <Input
            field={CLUSTER.volume}
            required={false}
            help="For each member. Empty for the default: 10Gi, or the policy's."
          />
          <Input
            field={CLUSTER.binding}
            options={[{ value: "", label: "The host cluster" }, ...bindings]}
          />
        </div>
        <Input
          field={CLUSTER.protect}
          help="Deletes are refused until this is turned off."
        />
      </Stack>
    </Panel>
  );
}

export default function NewCluster() {
  const { editsSomewhere } = useCaller();
  const [firstNamespace] = useEditableNamespaces();
  const form = useForm(blankManifest(firstNamespace));
  const [acceptedEdits, setAcceptedEdits] = useState<unknown>();
  if (!editsSomewhere) return <NotAnEditor />;

  const manifest = manifestOf(form.draft);
  const usesTls = manifest.spec.security?.tls?.enabled !== false;

  function checkOnly() {
    setAcceptedEdits(undefined);
    void form.send(
      () => [check(create(manifest))],
      () => setAcceptedEdits(form.edits),
    );
  }

  const checkButton = (
    <Button
      variant="default"
      disabled={form.isBusy || form.isInDoubt}
      onClick={checkOnly}
    >
      Check only
    </Button>
  );

  return (
    <>
      <PageHeader
        title="Create an etcd cluster"
        back={{ to: "/clusters", label: "etcd clusters" }}
      />
      <div className="columns">
        <CreateForm
          form={form}
          submitLabel="Create cluster"
          writes={() => [create(manifest)]}
          secondary={checkButton}
        >
          <MainFields manifest={manifest} />
          <SchedulingFields>
            <Input field={CLUSTER.retain} />
            <Input field={CLUSTER.quota} />
          </SchedulingFields>
          <NetworkFields usesTls={usesTls}>
            <Input field={CLUSTER.tls} />
            {usesTls && <Input field={CLUSTER.auth} />}
          </NetworkFields>
          {acceptedEdits === form.edits && (
            <Notice tone="good" urgent>
              The server would accept this. Nothing has been created.
            </Notice>
          )}
        </CreateForm>
        <EquivalentRequests manifest={manifest} />
      </div>
    </>
  );
}
