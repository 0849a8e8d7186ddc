/** The dialogs that decide about a cluster's data. */

import { act, remove } from "../../../api/writes";
import { choice } from "../../../fields/field";
import {
  ConfirmDialog,
  FormDialog,
  MessageDialog,
} from "../../../forms/dialogs";
import { Input } from "../../../forms/Input";
import { useForm } from "../../../forms/useForm";
import {
  canReplaceMembers,
  databaseSize,
  describeRetirement,
} from "../../../lib/clusters";
import { formatBytes } from "../../../lib/format";
import { resourcePath } from "../../../lib/resources";
import { useDialog } from "../../../lib/urlState";
import { explain } from "../../../lib/wording";
import { DialogButton } from "../../../ui/actions";
import { LinkButton } from "../../../ui/links";
import { Notice } from "../../../ui/Notice";
import { LastBackup, type Props, WorkWaits } from "./notes";

export function ReplaceMemberDialog({ cluster }: Props) {
  const { on: member } = useDialog();
  const title = `Replace ${member}?`;
  if (!cluster.status?.members?.some(({ name }) => name === member)) {
    return (
      <MessageDialog title={title}>
        The cluster has no such member any more.
      </MessageDialog>
    );
  }
  if (!canReplaceMembers(cluster)) {
    const restore = (
      <LinkButton to={`${resourcePath(cluster)}/recovery`}>
        Restore the cluster
      </LinkButton>
    );
    return (
      <MessageDialog title={title} action={restore}>
        A new member copies its data from the cluster, which cannot give it now.
        Bring the members back, or restore.
      </MessageDialog>
    );
  }

  return (
    <ConfirmDialog
      title={title}
      submitLabel="Replace member"
      danger
      write={act(cluster, "members", member, "replace")}
    >
      <WorkWaits cluster={cluster} />
      <div>
        This member and its volume make way for new ones. The new member copies
        the data from the cluster, so no key is lost.
      </div>
    </ConfirmDialog>
  );
}

const CHOICE = choice("/local/choice", "Way on", [], { required: true });

export function AcceptDialog({ cluster }: Props) {
  const { name } = cluster.metadata;
  const choices = cluster.status?.choices ?? [];
  const form = useForm({
    local: { choice: choices.length === 1 ? choices[0]?.id : undefined },
  });
  const chosen = choices.find(({ id }) => id === form.draft.local.choice);
  const title = `Choose how ${name} goes on`;
  if (choices.length === 0) {
    return (
      <MessageDialog title={title}>
        The cluster offers no choice now.
      </MessageDialog>
    );
  }

  const options = choices.map(({ id, description }) => ({
    value: id,
    label: explain(description),
  }));
  return (
    <FormDialog
      title={title}
      submitLabel="Accept"
      danger
      form={form}
      subject={cluster}
      disabled={!chosen}
      confirm={{ noun: "cluster", name }}
      writes={() => [act(cluster, "choices", chosen?.id ?? "", "accept")]}
    >
      {choices.length > 1 && <Input field={CHOICE} options={options} />}
      {chosen && <Notice tone="warning">{explain(chosen.description)}</Notice>}
      <div>
        Writes that this data lacks are gone from the cluster. Volumes that the
        choice goes against are kept for a while. Restart the clients that watch
        or cache.
      </div>
    </FormDialog>
  );
}

export function DiscardDialog({ cluster }: Props) {
  const { on } = useDialog();
  const claim = cluster.status?.retiredClaims?.find(({ name }) => name === on);
  const title = `Discard ${on}?`;
  if (!claim)
    return (
      <MessageDialog title={title}>
        That volume is not kept any more.
      </MessageDialog>
    );

  return (
    <ConfirmDialog
      title={title}
      submitLabel="Discard volume"
      danger
      confirm={{ noun: "cluster", name: cluster.metadata.name }}
      write={act(cluster, "retired-claims", claim.name, "discard")}
    >
      <WorkWaits cluster={cluster} />
      <Notice tone="bad" title="Its data cannot be brought back">
        {describeRetirement(claim.reason)}
      </Notice>
    </ConfirmDialog>
  );
}

export function DeleteDialog({ cluster }: Props) {
  const { name } = cluster.metadata;
  const title = `Delete ${name}?`;
  if (cluster.spec.deletionProtection) {
    return (
      <MessageDialog
        title={title}
        action={
          <DialogButton dialog="settings">Open its settings</DialogButton>
        }
      >
        It is protected from deletion. Turn that off first.
      </MessageDialog>
    );
  }

  const size = databaseSize(cluster);
  const sizeNote = size ? ` (${formatBytes(size)})` : "";
  const claims =
    cluster.status?.members?.map(({ claimName }) => claimName) ?? [];

  return (
    <ConfirmDialog
      title={title}
      submitLabel="Delete cluster"
      danger
      confirm={{ noun: "cluster", name }}
      write={remove(cluster)}
    >
      {cluster.spec.deletionPolicy === "Retain" ? (
        <Notice tone="warning" title="Every client loses its connection">
          The members and the certificates are deleted. The volumes are kept.
          {claims.length > 0 &&
            ` To restore from one, you need its name: ${claims.join(", ")}.`}
        </Notice>
      ) : (
        <Notice tone="bad" title={`All its data${sizeNote} will be lost`}>
          The members, their volumes and the certificates are deleted. This
          cannot be undone.
        </Notice>
      )}
      <div>
        <LastBackup cluster={cluster} /> Backups outlive the cluster.
      </div>
    </ConfirmDialog>
  );
}
