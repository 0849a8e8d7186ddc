import type { Binding, Cluster } from "../../api/types";
import { act, remove } from "../../api/writes";
import { BINDING } from "../../fields/others";
import { ConfirmDialog, EditDialog, MessageDialog } from "../../forms/dialogs";
import { Advanced, Input, Inputs } from "../../forms/Input";
import { useForm } from "../../forms/useForm";
import { formatCount } from "../../lib/format";
import { pathOf } from "../../lib/resources";
import { LinkButton } from "../../ui/links";
import { Notice } from "../../ui/Notice";
import { ReplaceCredential } from "./ReplaceCredential";
import { SettingFields } from "./SettingFields";

type Props = { binding: Binding };

function SettingsDialog({ binding }: Props) {
  const form = useForm(binding);
  return (
    <EditDialog
      title={`Settings of ${binding.metadata.name}`}
      form={form}
      subject={binding}
      spec={form.draft.spec}
    >
      <SettingFields />
      {binding.spec?.pods && (
        <Advanced label="Lending">
          <Input field={BINDING.podNamespaces} />
          <Inputs fields={[BINDING.lentCpu, BINDING.lentMemory]} />
        </Advanced>
      )}
    </EditDialog>
  );
}

const RetryDialog = ({ binding }: Props) => (
  <ConfirmDialog
    title={`Retry ${binding.metadata.name}?`}
    submitLabel="Retry"
    write={act(binding, "retry")}
  >
    Tapestry probes the cluster now with the credential that it has, and the
    count of retries starts again.
  </ConfirmDialog>
);

function UnbindDialog({ binding, hosted }: Props & { hosted: Cluster[] }) {
  const { name } = binding.metadata;
  const { nodeCount = 0, podCount = 0, volumeCount = 0 } = binding.status ?? {};
  const title = `Unbind ${name}?`;
  if (hosted.length > 0) {
    const list = (
      <LinkButton to={pathOf(["clusters"], { binding: name })}>
        See them
      </LinkButton>
    );
    return (
      <MessageDialog title={title} action={list}>
        It still hosts {formatCount(hosted.length, "etcd cluster")}, which must
        be deleted first.
      </MessageDialog>
    );
  }

  return (
    <ConfirmDialog
      title={title}
      submitLabel="Unbind"
      danger
      confirm={{ noun: "binding", name }}
      write={remove(binding)}
    >
      <Notice
        tone="bad"
        title={`The host loses ${formatCount(nodeCount, "mirrored node")}`}
      >
        Their CSINodes go too, and so does a kubeconfig that was given through
        the API. The cluster's own nodes are left alone.
      </Notice>
      {podCount + volumeCount > 0 && (
        <Notice tone="warning" title="It waits for what the host has there">
          It takes nothing new, and goes once {formatCount(podCount, "pod")} and{" "}
          {formatCount(volumeCount, "volume")} have been deleted.
        </Notice>
      )}
    </ConfirmDialog>
  );
}

export const dialogsOf = (binding: Binding, hosted: Cluster[]) => ({
  settings: <SettingsDialog binding={binding} />,
  credential: <ReplaceCredential binding={binding} />,
  retry: <RetryDialog binding={binding} />,
  delete: <UnbindDialog binding={binding} hosted={hosted} />,
});
