import { Button, Menu, TextInput } from "@mantine/core";
import type { Binding, Cluster } from "../../api/types";
import { deleteBinding, patchBinding, retryBinding } from "../../api/writes";
import { ConfirmDialog, FormDialog, useDialog } from "../../forms/dialogs";
import { useForm } from "../../forms/useForm";
import {
  formatLabels,
  optional,
  parseLabels,
  parseList,
} from "../../forms/values";
import { formatCount } from "../../lib/format";
import { keyOf } from "../../lib/resources";
import { DangerItem, MoreMenu } from "../../ui/MoreMenu";
import { Notice } from "../../ui/Notice";
import { ALLOWED_NAMESPACES, NODE_SELECTOR, POINTERS } from "./fields";
import { KubeconfigField } from "./KubeconfigField";

export function BindingActions({
  binding,
  hosted,
}: {
  binding: Binding;
  hosted: Cluster[];
}) {
  const { open, dialog } = useDialog();
  const { name } = binding.metadata;

  const retryDialog = (
    <ConfirmDialog
      title={`Retry ${name}?`}
      submitLabel="Retry"
      request={() => retryBinding(binding)}
    >
      <div>
        Tapestry probes the cluster now with the credential that it has, and the
        count of retries starts again.
      </div>
    </ConfirmDialog>
  );

  const unbindDialog = (
    <ConfirmDialog
      title={`Unbind ${name}?`}
      submitLabel="Unbind"
      danger
      typeName={{ noun: "binding", name }}
      request={() => deleteBinding(binding)}
    >
      <Notice
        tone="bad"
        title={`The host loses ${formatCount(binding.status?.nodeCount ?? 0, "mirrored node")}`}
      >
        Their CSINodes go too, and so does a kubeconfig that was given through
        the API. The cluster's own nodes are left alone.
      </Notice>
      {hosted.length > 0 && (
        <Notice tone="warning" title="It still hosts etcd">
          First delete{" "}
          {hosted.map((cluster) => keyOf(cluster.metadata)).join(", ")}.
        </Notice>
      )}
    </ConfirmDialog>
  );

  return (
    <>
      <Button variant="default" onClick={() => open(retryDialog)}>
        Retry
      </Button>
      <Button
        variant="default"
        onClick={() => open(<ReplaceCredential binding={binding} />)}
      >
        Replace credential
      </Button>
      <MoreMenu>
        <Menu.Item onClick={() => open(<Settings binding={binding} />)}>
          Settings
        </Menu.Item>
        <DangerItem onClick={() => open(unbindDialog)}>Unbind</DangerItem>
      </MoreMenu>
      {dialog}
    </>
  );
}

function ReplaceCredential({ binding }: { binding: Binding }) {
  const form = useForm(
    { kubeconfig: "", context: binding.spec?.context ?? "" },
    { kubeconfig: POINTERS.kubeconfig, context: POINTERS.context },
  );
  const { kubeconfig, context } = form.values;

  const request = () =>
    patchBinding(binding, {
      kubeconfig,
      spec: { secretRef: null, context: optional(context) ?? null },
    });

  return (
    <FormDialog
      title={`Replace the credential of ${binding.metadata.name}`}
      submitLabel="Replace credential"
      form={form}
      request={request}
    >
      <div>The new kubeconfig must lead to the same cluster.</div>
      <KubeconfigField
        kubeconfig={form.text("kubeconfig")}
        context={form.text("context")}
      />
    </FormDialog>
  );
}

function Settings({ binding }: { binding: Binding }) {
  const { nodeSelector = {}, allowedNamespaces = [] } = binding.spec ?? {};
  const form = useForm(
    {
      nodeSelector: formatLabels(nodeSelector),
      allowedNamespaces: allowedNamespaces.join(", "),
    },
    {
      nodeSelector: POINTERS.nodeSelector,
      allowedNamespaces: POINTERS.allowedNamespaces,
    },
  );
  // A merge patch keeps the labels that it does not name.
  const cleared = Object.fromEntries(
    Object.keys(nodeSelector).map((key) => [key, null]),
  );
  const spec = {
    nodeSelector: { ...cleared, ...parseLabels(form.values.nodeSelector) },
    allowedNamespaces: parseList(form.values.allowedNamespaces),
  };

  return (
    <FormDialog
      title={`Settings of ${binding.metadata.name}`}
      submitLabel="Save"
      form={form}
      request={() => patchBinding(binding, { spec })}
    >
      <TextInput
        data-autofocus
        {...NODE_SELECTOR}
        {...form.text("nodeSelector")}
      />
      <TextInput {...ALLOWED_NAMESPACES} {...form.text("allowedNamespaces")} />
    </FormDialog>
  );
}
