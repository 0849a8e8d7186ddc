import { CLUSTER } from "../../../fields/cluster";
import { EditDialog } from "../../../forms/dialogs";
import { Input, Inputs } from "../../../forms/Input";
import { useForm } from "../../../forms/useForm";
import { usesTls } from "../../../lib/clusters";
import { differences, isWithin } from "../../../lib/documents";
import { Notice } from "../../../ui/Notice";
import { NetworkFields, SchedulingFields } from "../SettingFields";
import { type Props, WorkWaits } from "./notes";

/** These take effect even during a pause. */
const IMMEDIATE = [CLUSTER.protect.pointer, CLUSTER.retain.pointer];
const RESTARTING = ["/spec/resources", "/spec/pod", "/spec/storage"];

export function SettingsDialog({ cluster }: Props) {
  const form = useForm(cluster);
  const { spec } = form.draft;
  const changed = differences(cluster.spec, spec, "/spec").map(
    ({ pointer }) => pointer,
  );
  const needsWork = changed.some((pointer) => !IMMEDIATE.includes(pointer));
  const mayRestart = changed.some((pointer) =>
    RESTARTING.some((section) => isWithin(pointer, section)),
  );
  const turnsAuthOff =
    cluster.spec.security?.auth?.enabled && !spec.security?.auth?.enabled;

  return (
    <EditDialog
      title={`Settings of ${cluster.metadata.name}`}
      form={form}
      subject={cluster}
      spec={spec}
    >
      <Inputs fields={[CLUSTER.volume, CLUSTER.quota]} />
      <Input field={CLUSTER.protect} />
      <Input field={CLUSTER.retain} />
      {usesTls(cluster) && <Input field={CLUSTER.auth} />}
      {turnsAuthOff && (
        <Notice tone="warning">
          Every certificate that has not expired will open all keys, even that
          of a deleted user.
        </Notice>
      )}
      <SchedulingFields isOpen={!cluster.status?.clusterID} />
      <NetworkFields usesTls={usesTls(cluster)} />
      {needsWork && <WorkWaits cluster={cluster} />}
      {mayRestart && (
        <div>Members that the change concerns restart, one at a time.</div>
      )}
    </EditDialog>
  );
}
