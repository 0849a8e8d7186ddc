import type { Cluster } from "../../api/types";
import { useCaller } from "../../auth/caller";
import { usesTls } from "../../lib/clusters";
import { pathOf } from "../../lib/resources";
import { DialogButton, MoreMenu } from "../../ui/actions";
import { LinkButton } from "../../ui/links";

export function ClusterActions({ cluster }: { cluster: Cluster }) {
  const { mayEdit, mayChange } = useCaller();
  const { namespace, name, deletionTimestamp } = cluster.metadata;
  const items = {
    settings: "Settings",
    defragment: "Defragment",
    restart: "Restart",
    "rotate-ca": usesTls(cluster) && "Rotate CAs",
    pause: !cluster.spec.paused && "Pause",
    resume: cluster.spec.paused === true && "Resume",
  };

  return (
    <>
      {mayEdit(namespace) && !deletionTimestamp && (
        <LinkButton
          variant="filled"
          to={pathOf(["new", "backup", namespace, name])}
        >
          Back up now
        </LinkButton>
      )}
      {mayChange(cluster) && (
        <>
          <DialogButton dialog="scale">Scale</DialogButton>
          <DialogButton dialog="upgrade">Upgrade</DialogButton>
          <MoreMenu items={items} remove="Delete" />
        </>
      )}
    </>
  );
}
