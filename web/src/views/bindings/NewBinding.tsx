import { Stack, TextInput } from "@mantine/core";
import { createBinding } from "../../api/writes";
import { useCaller } from "../../auth/caller";
import { CreateForm } from "../../forms/Form";
import { useForm } from "../../forms/useForm";
import { optional, parseLabels, parseList } from "../../forms/values";
import { PageHeader, Panel } from "../../ui/layout";
import { Snippet } from "../../ui/Snippet";
import { NotAllowed } from "../errorPages";
import { ALLOWED_NAMESPACES, NODE_SELECTOR, POINTERS } from "./fields";
import { KubeconfigField } from "./KubeconfigField";

export function NewBinding() {
  const form = useForm(
    {
      name: "",
      kubeconfig: "",
      context: "",
      mountNamespace: "tapestry",
      nodeSelector: "",
      allowedNamespaces: "",
    },
    POINTERS,
  );
  const { isAdmin } = useCaller();
  if (!isAdmin) return <NotAllowed needs="the role admin" />;

  const {
    name,
    kubeconfig,
    context,
    mountNamespace,
    nodeSelector,
    allowedNamespaces,
  } = form.values;

  const request = () =>
    createBinding({
      metadata: { name: name.trim() },
      kubeconfig,
      spec: {
        context: optional(context),
        mountNamespace: mountNamespace.trim(),
        nodeSelector: parseLabels(nodeSelector),
        allowedNamespaces: parseList(allowedNamespaces),
      },
    });

  return (
    <>
      <PageHeader
        title="Bind a cluster"
        back={{ to: "/bindings", label: "Bindings" }}
      />
      <div className="columns">
        <CreateForm form={form} submitLabel="Bind cluster" request={request}>
          <Panel title="Cluster">
            <Stack>
              <TextInput
                label="Name"
                required
                description="Lower-case letters, digits and '-'."
                {...form.text("name")}
              />
              <KubeconfigField
                kubeconfig={form.text("kubeconfig")}
                context={form.text("context")}
              />
              <TextInput
                label="Mount namespace"
                required
                description="Where Tapestry puts workloads in the bound cluster."
                {...form.text("mountNamespace")}
              />
              <TextInput {...NODE_SELECTOR} {...form.text("nodeSelector")} />
              <TextInput
                {...ALLOWED_NAMESPACES}
                {...form.text("allowedNamespaces")}
              />
            </Stack>
          </Panel>
        </CreateForm>
        <Panel title="Getting a kubeconfig">
          <Stack>
            <div>
              The kubeconfig must hold its own token or client certificate. One
              that runs a command, or that names files on your machine, is
              refused.
            </div>
            <Snippet
              label="Print the current context"
              text="kubectl config view --minify --flatten"
            />
          </Stack>
        </Panel>
      </div>
    </>
  );
}
