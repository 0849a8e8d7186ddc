/** The dialogs of a cluster's actions that leave its data as it is. */

import { act, patch } from "../../../api/writes";
import { ConfirmDialog, MessageDialog } from "../../../forms/dialogs";
import { formatBytes } from "../../../lib/format";
import { useDialog } from "../../../lib/urlState";
import { Notice } from "../../../ui/Notice";
import { ROTATION_STEPS } from "../rotationSteps";
import { type Props, WorkWaits } from "./notes";

export function PauseDialog({ cluster }: Props) {
  const { paused } = cluster.spec;
  return (
    <ConfirmDialog
      title={`Pause ${cluster.metadata.name}?`}
      submitLabel="Pause"
      disabled={paused}
      write={patch(cluster, { spec: { paused: true } })}
    >
      {paused
        ? "It is paused already."
        : "Tapestry then changes and repairs nothing, and renews no certificate. It goes on reporting."}
    </ConfirmDialog>
  );
}

export function ResumeDialog({ cluster }: Props) {
  const { paused } = cluster.spec;
  return (
    <ConfirmDialog
      title={`Resume ${cluster.metadata.name}?`}
      submitLabel="Resume"
      disabled={!paused}
      write={patch(cluster, { spec: { paused: false } })}
    >
      {paused
        ? "Repairs begin again, and so does every change, action and restore that has been waiting."
        : "It is not paused."}
    </ConfirmDialog>
  );
}

export function DefragmentDialog({ cluster }: Props) {
  const members = cluster.status?.members ?? [];
  const unused = members.map(
    ({ dbSize = 0, dbSizeInUse = dbSize }) => dbSize - dbSizeInUse,
  );
  const reclaimable = Math.max(0, ...unused);

  return (
    <ConfirmDialog
      title={`Defragment ${cluster.metadata.name}?`}
      submitLabel="Defragment"
      write={act(cluster, "defragment")}
    >
      <WorkWaits cluster={cluster} />
      <div>
        {cluster.spec.size === 1
          ? "With one member, the cluster is down meanwhile."
          : "Members are defragmented one at a time, each out of service meanwhile, and never while it leads."}
        {reclaimable > 0 && ` Each frees up to ${formatBytes(reclaimable)}.`}
      </div>
    </ConfirmDialog>
  );
}

export function RestartDialog({ cluster }: Props) {
  return (
    <ConfirmDialog
      title={`Restart ${cluster.metadata.name}?`}
      submitLabel="Restart"
      write={act(cluster, "restart")}
    >
      <WorkWaits cluster={cluster} />
      <div>
        {cluster.spec.size === 1
          ? "With one member, the cluster is down meanwhile."
          : "Members restart one at a time, the leader last."}
      </div>
    </ConfirmDialog>
  );
}

/** With `&on=STEP` it takes that step, and otherwise all that are left. */
export function RotateDialog({ cluster }: Props) {
  const { on } = useDialog();
  const { name } = cluster.metadata;
  const step = ROTATION_STEPS.find(({ route }) => route === on);
  if (on && !step) {
    return (
      <MessageDialog title="There is no such stage">
        The stages of a rotation are under Connect.
      </MessageDialog>
    );
  }
  const locksOut = !step || step.route === "drop";

  return (
    <ConfirmDialog
      title={step ? `${step.label} of ${name}?` : `Rotate the CAs of ${name}?`}
      submitLabel={step?.label ?? "Rotate CAs"}
      danger={locksOut}
      confirm={locksOut ? { noun: "cluster", name } : undefined}
      write={act(cluster, "rotate-ca", step?.route ?? "")}
    >
      <WorkWaits cluster={cluster} />
      {locksOut && (
        <Notice tone="warning" title="The old client certificates stop working">
          {step
            ? "A client that still has one is refused from then on."
            : "All three stages are taken at once. That suits only clients that follow their Secret; for others, take the stages under Connect."}
        </Notice>
      )}
      <div>The members restart, one at a time. {step?.afterwards}</div>
    </ConfirmDialog>
  );
}
