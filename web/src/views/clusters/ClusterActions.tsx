import { Button, Menu } from "@mantine/core";
import { Link } from "react-router";
import type { Cluster } from "../../api/types";
import { actOnCluster } from "../../api/writes";
import { useCaller } from "../../auth/caller";
import { Confirm, useDialog } from "../../forms/dialogs";
import { bytes } from "../../lib/format";
import { keyOf } from "../../lib/resources";
import { DangerItem, MoreMenu } from "../../ui/MoreMenu";
import { Notice } from "../../ui/Notice";
import { Delete, Scale, Settings, Upgrade } from "./dialogs";

export function ClusterActions({ cluster }: { cluster: Cluster }) {
  const { mayEdit, mayChange } = useCaller();
  const { open, dialog } = useDialog();
  const { metadata, spec, status } = cluster;
  const { name } = metadata;
  const slack = Math.max(
    0,
    ...(status?.members ?? []).map(
      ({ dbSize = 0, dbSizeInUse = dbSize }) => dbSize - dbSizeInUse,
    ),
  );

  const defragment = (
    <Confirm
      title={`Defragment ${name}?`}
      submitLabel="Defragment"
      request={() => actOnCluster(cluster, "defragment")}
    >
      <div>
        Members are defragmented one at a time, each out of service meanwhile,
        and never while it leads.
        {slack > 0 && ` Each frees up to ${bytes(slack)}.`}
      </div>
    </Confirm>
  );
  const restart = (
    <Confirm
      title={`Restart ${name}?`}
      submitLabel="Restart"
      request={() => actOnCluster(cluster, "restart")}
    >
      <div>
        Members restart one at a time, the leader last.
        {spec.size === 1 && " With one member, the cluster is down meanwhile."}
      </div>
    </Confirm>
  );
  const rotate = (
    <Confirm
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
    </Confirm>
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
            onClick={() => open(<Scale cluster={cluster} />)}
          >
            Scale
          </Button>
          <Button
            variant="default"
            onClick={() => open(<Upgrade cluster={cluster} />)}
          >
            Upgrade
          </Button>
          <MoreMenu>
            <Menu.Item onClick={() => open(defragment)}>Defragment</Menu.Item>
            <Menu.Item onClick={() => open(restart)}>Restart</Menu.Item>
            {spec.security?.tls?.enabled !== false && (
              <Menu.Item onClick={() => open(rotate)}>Rotate CAs</Menu.Item>
            )}
            <Menu.Item onClick={() => open(<Settings cluster={cluster} />)}>
              Settings
            </Menu.Item>
            {spec.deletionProtection ? (
              <Menu.Label>Protected from deletion; see Settings.</Menu.Label>
            ) : (
              <DangerItem onClick={() => open(<Delete cluster={cluster} />)}>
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
