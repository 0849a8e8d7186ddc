import { lazy } from "react";
import { useParams } from "react-router";
import { keyOf } from "../../lib/resources";
import { useCache } from "../../live/FeedProvider";
import { BackupPanels } from "../backups/BackupPanels";
import { MissingResource } from "../errorPages";
import { ResourcePage } from "../ResourcePage";
import { ClusterUsers } from "../users/UserTable";
import { ClusterActions } from "./ClusterActions";
import { ClusterSummary } from "./ClusterSummary";
import { Connect } from "./Connect";
import { dialogsOf } from "./dialogs/all";

const Diagnostics = lazy(() => import("../diagnostics/Diagnostics"));
const Logs = lazy(() => import("../diagnostics/Logs"));
const Recovery = lazy(() => import("../recovery/Recovery"));

export default function ClusterPage() {
  const { namespace, name = "" } = useParams();
  const key = keyOf({ namespace, name });
  const cluster = useCache().clusters.get(key);
  if (!cluster) {
    return (
      <MissingResource target={{ kind: "EtcdCluster", namespace, name }} />
    );
  }

  return (
    <ResourcePage
      key={cluster.metadata.id}
      resource={cluster}
      back={{ to: "/clusters", label: "etcd clusters" }}
      subtitle={`etcd cluster in ${namespace}`}
      actions={<ClusterActions cluster={cluster} />}
      tabs={{
        Summary: <ClusterSummary cluster={cluster} />,
        Connect: <Connect cluster={cluster} />,
        Diagnostics: <Diagnostics cluster={cluster} />,
        Logs: <Logs cluster={cluster} />,
        Users: <ClusterUsers cluster={cluster} />,
        Backups: <BackupPanels clusterKey={key} />,
        Recovery: <Recovery cluster={cluster} />,
      }}
      dialogs={dialogsOf(cluster)}
    />
  );
}
