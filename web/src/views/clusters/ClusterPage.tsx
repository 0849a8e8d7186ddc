import { useParams } from "react-router";
import { belongsTo } from "../../lib/backups";
import { clusterHealthFindings } from "../../lib/findings";
import { toSentence } from "../../lib/format";
import { keyOf } from "../../lib/resources";
import { useCache } from "../../live/FeedProvider";
import { Notice } from "../../ui/Notice";
import { BackupPanels } from "../backups/BackupPanels";
import { MissingResource } from "../errorPages";
import { ResourcePage } from "../ResourcePage";
import { ClusterActions } from "./ClusterActions";
import { ClusterSummary } from "./ClusterSummary";
import { Connect } from "./Connect";

export function ClusterPage() {
  const { namespace, name = "" } = useParams();
  const cluster = useCache().clusters.get(keyOf({ namespace, name }));
  if (!cluster) {
    return (
      <MissingResource target={{ kind: "EtcdCluster", namespace, name }} />
    );
  }

  const findings = [...clusterHealthFindings(cluster)];

  return (
    <ResourcePage
      key={cluster.metadata.id}
      resource={cluster}
      back={{ to: "/clusters", label: "etcd clusters" }}
      subtitle={`etcd cluster in ${namespace}`}
      actions={<ClusterActions cluster={cluster} />}
      notices={findings.map(({ tone, title, detail }) => (
        <Notice key={title} tone={tone} title={title}>
          {toSentence(detail)}
        </Notice>
      ))}
      tabs={{
        Summary: <ClusterSummary cluster={cluster} />,
        Connect: <Connect cluster={cluster} />,
        Backups: <BackupPanels cluster={cluster} wanted={belongsTo(cluster)} />,
      }}
    />
  );
}
