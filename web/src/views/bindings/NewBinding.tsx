import { Stack } from "@mantine/core";
import { create } from "../../api/writes";
import { useCaller } from "../../auth/caller";
import { COMMON } from "../../fields/common";
import { CreateForm } from "../../forms/Form";
import { Input } from "../../forms/Input";
import { useForm } from "../../forms/useForm";
import { PageHeader, Panel } from "../../ui/layout";
import { Snippet } from "../../ui/Snippet";
import { NotAllowed } from "../errorPages";
import { KubeconfigField } from "./KubeconfigField";
import { SettingFields } from "./SettingFields";

const BLANK = { kind: "ClusterBinding", spec: { mountNamespace: "tapestry" } };

export default function NewBinding() {
  const form = useForm(BLANK);
  if (!useCaller().isAdmin) return <NotAllowed needs="the role admin" />;

  return (
    <>
      <PageHeader
        title="Bind a cluster"
        back={{ to: "/bindings", label: "Bindings" }}
      />
      <div className="columns">
        <CreateForm
          form={form}
          submitLabel="Bind cluster"
          writes={() => [create(form.draft)]}
        >
          <Panel title="Cluster">
            <Stack>
              <Input field={COMMON.name} />
              <KubeconfigField />
              <SettingFields />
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
