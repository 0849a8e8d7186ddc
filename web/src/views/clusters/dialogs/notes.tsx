/** What several of a cluster's dialogs say. */

import type { Cluster } from "../../../api/types";
import { outageOf } from "../../../lib/clusters";
import { Notice } from "../../../ui/Notice";
import { Time } from "../../../ui/values";

export interface Props {
  cluster: Cluster;
}

export function LastBackup({ cluster }: Props) {
  const last = cluster.status?.lastBackupTime;
  if (!last) return <strong>No good backup of it exists.</strong>;
  return (
    <>
      Its last backup was <Time at={last} />.
    </>
  );
}

/** Says so if work that is asked for now will not begin now. */
export function WorkWaits({ cluster }: Props) {
  if (cluster.spec.paused) {
    return (
      <Notice tone="warning" title="The cluster is paused">
        The request is recorded, and nothing is done until the cluster is
        resumed.
      </Notice>
    );
  }
  if (outageOf(cluster)) {
    return (
      <Notice tone="warning" title="The cluster is not available">
        The request is recorded, and may have to wait until the cluster serves
        again.
      </Notice>
    );
  }
  return null;
}
