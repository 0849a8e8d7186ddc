import type { User } from "../../api/types";
import { act, remove } from "../../api/writes";
import { ConfirmDialog, EditDialog } from "../../forms/dialogs";
import { useForm } from "../../forms/useForm";
import { clusterKeyOf } from "../../lib/backups";
import { useCache } from "../../live/FeedProvider";
import { Notice } from "../../ui/Notice";
import { WorkWaits } from "../clusters/dialogs/notes";
import { UserFields } from "./UserFields";

type Props = { user: User };

/** What keeps a change of the user from taking hold. */
function Caveats({ user }: Props) {
  const cluster = useCache().clusters.get(clusterKeyOf(user));
  if (!cluster) return null;
  return (
    <>
      <WorkWaits cluster={cluster} />
      {cluster.status?.authEnabled === false && (
        <Notice tone="warning" title="The cluster has authentication off">
          Until it is on, this user's certificate opens all keys, whatever is
          done here.
        </Notice>
      )}
    </>
  );
}

function EditUser({ user }: Props) {
  const form = useForm(user);
  return (
    <EditDialog
      title={`Edit ${user.metadata.name}`}
      form={form}
      subject={user}
      spec={form.draft.spec}
    >
      <Caveats user={user} />
      <UserFields />
      <div>A change applies to the credentials that the user already has.</div>
    </EditDialog>
  );
}

function RotateDialog({ user }: Props) {
  const { name } = user.metadata;
  return (
    <ConfirmDialog
      title={`Rotate the credentials of ${name}?`}
      submitLabel="Rotate"
      danger
      confirm={{ noun: "user", name }}
      write={act(user, "rotate")}
    >
      <Caveats user={user} />
      <Notice
        tone="warning"
        title="The present credentials stop working at once"
      >
        The application is locked out until it has read the new ones. To avoid
        that, make a second user, and move it there.
      </Notice>
    </ConfirmDialog>
  );
}

function DeleteDialog({ user }: Props) {
  const { name } = user.metadata;
  return (
    <ConfirmDialog
      title={`Delete ${name}?`}
      submitLabel="Delete user"
      danger
      confirm={{ noun: "user", name }}
      write={remove(user)}
    >
      <Caveats user={user} />
      <Notice tone="warning" title="Its clients are locked out">
        Its Secret is deleted. Its keys stay in the cluster.
      </Notice>
    </ConfirmDialog>
  );
}

export const dialogsOf = (user: User) => ({
  edit: <EditUser user={user} />,
  rotate: <RotateDialog user={user} />,
  delete: <DeleteDialog user={user} />,
});
