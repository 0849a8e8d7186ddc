import { Button, Menu } from "@mantine/core";
import { Link } from "react-router";
import type { Cluster } from "../../api/types";
import { actOnCluster } from "../../api/writes";
import { useCaller } from "../../auth/caller";
import { ConfirmDialog, useDialog } from "../../forms/dialogs";
import { formatBytes } from "../../lib/format";
import { keyOf } from "../../lib/resources";
import { DangerItem, MoreMenu } from "../../ui/MoreMenu";
import { Notice } from "../../ui/Notice";
import {
  DeleteDialog,
  ScaleDialog,
  SettingsDialog,
  UpgradeDialog,
} from "./dialogs";

/** The most that defragmenting would free on any one member. */
function reclaimableBytes(cluster: Cluster): number {
  const members = cluster.status?.members ?? [];
  const unused = members.map(
    ({ dbSize = 0, dbSizeInUse = dbSize }) => dbSize - dbSizeInUse,
  );
  return Math.max(0, ...unused);
}

export function ClusterActions({ cluster }: { cluster: Cluster }) {
  const { mayEdit, mayChange } = useCaller();
  const { open, dialog } = useDialog();
  const { metadata, spec } = cluster;
  const { name } = metadata;
  const reclaimable = reclaimableBytes(cluster);

  const defragmentDialog = (
    <ConfirmDialog
      title={`Defragment ${name}?`}
      submitLabel="Defragment"
      request={() => actOnCluster(cluster, "defragment")}
    >
      <div>
        Members are defragmented one at a time, each out of service meanwhile,
        and never while it leads.
        {reclaimable > 0 && ` Each frees up to ${formatBytes(reclaimable)}.`}
      </div>
    </ConfirmDialog>
  );

  const restartDialog = (
    <ConfirmDialog
      title={`Restart ${name}?`}
      submitLabel="Restart"
      request={() => actOnCluster(cluster, "restart")}
    >
      <div>
        Members restart one at a time, the leader last.
        {spec.size === 1 && " With one member, the cluster is down meanwhile."}
      </div>
    </ConfirmDialog>
  );

  const rotateDialog = (
    <ConfirmDialog
      title={`Rotate the CAs of ${name}?`}
      submitLabel="Rotate CAs"
      danger
      typeName={{ noun: "cluster", name }}
      request={() => actOnCluster(cluster, "rotate-ca")}
    >
      <Notice
        tone="warning"
        title="The present client certificate stops working"
      >
        Every client must read the credentials again.
      </Notice>
    </ConfirmDialog>
  );

  return (
    <>
      {mayEdit(metadata.namespace) && !metadata.deletionTimestamp && (
        <Button component={Link} to={`/new/backup/${keyOf(metadata)}`}>
          Back up now
        </Button>
      )}
      {mayChange(cluster) && (
        <>
          <Button
            variant="default"
            onClick={() => open(<ScaleDialog cluster={cluster} />)}
          >
            Scale
          </Button>
          <Button
            variant="default"
            onClick={() => open(<UpgradeDialog cluster={cluster} />)}
          >
            Upgrade
          </Button>
          <MoreMenu>
            <Menu.Item onClick={() => open(defragmentDialog)}>
              Defragment
            </Menu.Item>
            <Menu.Item onClick={() => open(restartDialog)}>Restart</Menu.Item>
            {spec.security?.tls?.enabled !== false && (
              <Menu.Item onClick={() => open(rotateDialog)}>
                Rotate CAs
              </Menu.Item>
            )}
            <Menu.Item
              onClick={() => open(<SettingsDialog cluster={cluster} />)}
            >
              Settings
            </Menu.Item>
            {spec.deletionProtection ? (
              <Menu.Label>Protected from deletion; see Settings.</Menu.Label>
            ) : (
              <DangerItem
                onClick={() => open(<DeleteDialog cluster={cluster} />)}
              >
                Delete
              </DangerItem>
            )}
          </MoreMenu>
        </>
      )}
      {dialog}
    </>
  );
}
