import { useParams } from "react-router";
import type { Cluster } from "../../api/types";
import { useCaller } from "../../auth/caller";
import { belongsTo } from "../../lib/backups";
import { databaseSize } from "../../lib/clusters";
import { bytes, number, sentence } from "../../lib/format";
import { keyOf } from "../../lib/resources";
import { useWorld } from "../../live/FeedProvider";
import { Facts, Panel, Stat } from "../../ui/layout";
import { Notice } from "../../ui/Notice";
import { Conditions } from "../../ui/status";
import { Mono, TargetLink, Time } from "../../ui/values";
import { BackupPanels } from "../backups/BackupPanels";
import { Missing } from "../dead-ends";
import { clusterFindings } from "../overview/attention";
import { ResourcePage } from "../ResourcePage";
import { ClusterActions } from "./ClusterActions";
import { Connect } from "./Connect";
import { Members } from "./Members";

export function ClusterPage() {
  const { namespace, name = "" } = useParams();
  const cluster = useWorld().clusters.get(keyOf({ namespace, name }));
  if (!cluster)
    return <Missing target={{ kind: "EtcdCluster", namespace, name }} />;
  return (
    <ResourcePage
      key={cluster.metadata.id}
      resource={cluster}
      back={{ to: "/clusters", label: "etcd clusters" }}
      subtitle={`etcd cluster in ${namespace}`}
      actions={<ClusterActions cluster={cluster} />}
      notices={[...clusterFindings(cluster)].map(({ tone, title, detail }) => (
        <Notice key={title} tone={tone} title={title}>
          {sentence(detail)}
        </Notice>
      ))}
      tabs={{
        Summary: <Summary cluster={cluster} />,
        Connect: <Connect cluster={cluster} />,
        Backups: <BackupPanels cluster={cluster} wanted={belongsTo(cluster)} />,
      }}
    />
  );
}

function Summary({ cluster }: { cluster: Cluster }) {
  const { metadata, spec, status = {} } = cluster;
  const { isTenant } = useCaller();
  const nextRun = [...useWorld().backups.values()]
    .filter(belongsTo(cluster))
    .flatMap((backup) =>
      backup.spec.suspend ? [] : (backup.status?.nextRunTime ?? []),
    )
    .sort()[0];
  const [size, binding] = [
    databaseSize(cluster),
    spec.placement?.clusterBinding,
  ];
  const lagging = status.members?.filter(
    ({ version }) => version && version !== spec.version,
  ).length;
  return (
    <>
      <div className="stats">
        <Stat
          label="Members"
          value={`${status.readyReplicas ?? 0} of ${spec.size}`}
          detail="are serving"
        />
        <Stat
          label="Version"
          value={spec.version}
          detail={
            lagging
              ? `${lagging} still to change`
              : status.revision !== undefined &&
                `at revision ${number(status.revision)}`
          }
        />
        <Stat
          label="Database"
          value={size === undefined ? "—" : bytes(size)}
          detail={status.quotaBytes && `of a ${bytes(status.quotaBytes)} quota`}
        />
        <Stat
          label="Last backup"
          value={
            status.lastBackupTime ? (
              <Time at={status.lastBackupTime} />
            ) : (
              "Never"
            )
          }
          detail={
            nextRun ? (
              <>
                next <Time at={nextRun} />
              </>
            ) : (
              "no active schedule"
            )
          }
        />
      </div>
      <Members cluster={cluster} />
      <div className="columns">
        <Conditions resource={cluster} />
        <Panel title="Details">
          <Facts
            facts={{
              "Runs on": !binding ? (
                "The host cluster"
              ) : isTenant ? (
                binding
              ) : (
                <TargetLink
                  target={{ kind: "ClusterBinding", name: binding }}
                />
              ),
              Volumes: [
                `${spec.storage?.size} each`,
                spec.storage?.storageClassName,
              ]
                .filter(Boolean)
                .join(", "),
              TLS: spec.security?.tls?.enabled === false ? "Off" : "Mutual",
              "Certificates end": status.certificatesExpireAt && (
                <Time at={status.certificatesExpireAt} />
              ),
              Deletion: spec.deletionProtection
                ? "Refused"
                : spec.deletionPolicy === "Retain"
                  ? "Keeps the volumes"
                  : "Deletes the volumes",
              "Cluster ID": status.clusterID && <Mono>{status.clusterID}</Mono>,
              "Retained claims": status.retainedClaims?.join(", "),
              "Sizes read": status.lastSyncTime && (
                <Time at={status.lastSyncTime} />
              ),
              Created: <Time at={metadata.creationTimestamp} />,
            }}
          />
        </Panel>
      </div>
    </>
  );
}
