/** A cluster's first tab: its figures, members, health and details. */

import type { Backup, Cluster } from "../../api/types";
import { useCaller } from "../../auth/caller";
import { belongsTo } from "../../lib/backups";
import {
  databaseSize,
  describeMembers,
  describeWantedVersion,
} from "../../lib/clusters";
import { formatBytes, formatLabels, formatNumber } from "../../lib/format";
import { useCache } from "../../live/FeedProvider";
import { Conditions } from "../../ui/Conditions";
import { Facts, Panel, Stat } from "../../ui/layout";
import { Mono, TargetLink, Time } from "../../ui/values";
import { Members } from "./Members";

export function ClusterSummary({ cluster }: { cluster: Cluster }) {
  const { metadata, spec, status = {} } = cluster;
  const { isTenant } = useCaller();
  const { backups } = useCache();
  const nextRun = nextScheduledRun(cluster, [...backups.values()]);
  const size = databaseSize(cluster);
  const { serving, wanted } = describeMembers(cluster);

  return (
    <>
      <div className="stats">
        <Stat
          label="Members"
          value={serving}
          detail={wanted ? `are serving; ${wanted}` : "are serving"}
        />
        <Stat
          label="Version"
          value={status.version ?? "—"}
          detail={versionDetail(cluster)}
        />
        <Stat
          label="Database"
          value={size === undefined ? "—" : formatBytes(size)}
          detail={
            status.quotaBytes && `of a ${formatBytes(status.quotaBytes)} quota`
          }
        />
        <Stat
          label="Last backup"
          value={
            status.lastBackupTime ? <Time at={status.lastBackupTime} /> : "None"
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
              "Runs on": runsOn(cluster, isTenant),
              Volumes: describeVolumes(cluster),
              TLS: spec.security?.tls?.enabled === false ? "Off" : "Mutual",
              Authentication:
                status.authEnabled !== undefined &&
                (status.authEnabled ? "On" : "Off"),
              "Certificates end": status.certificatesExpireAt && (
                <Time at={status.certificatesExpireAt} />
              ),
              Deletion: describeDeletion(cluster),
              "Cluster ID": status.clusterID && <Mono>{status.clusterID}</Mono>,
              "Node selector": formatLabels(spec.pod?.nodeSelector),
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

function nextScheduledRun(
  cluster: Cluster,
  backups: Backup[],
): string | undefined {
  const active = backups
    .filter(belongsTo(cluster))
    .filter(({ spec }) => !spec.suspend);
  const runTimes = active.flatMap(({ status }) => status?.nextRunTime ?? []);
  return runTimes.sort()[0];
}

function versionDetail(cluster: Cluster): string | undefined {
  const { spec, status = {} } = cluster;
  const wanted = describeWantedVersion(cluster);
  const members = status.members ?? [];
  const lagging = members.filter(
    ({ version }) => version && version !== spec.version,
  );
  if (lagging.length > 0) {
    const remaining = `${lagging.length} still to change`;
    return wanted ? `${wanted}; ${remaining}` : remaining;
  }
  if (wanted) return wanted;
  if (status.revision === undefined) return undefined;
  return `at revision ${formatNumber(status.revision)}`;
}

function runsOn({ spec }: Cluster, isTenant: boolean) {
  const binding = spec.placement?.clusterBinding;
  if (!binding) return "The host cluster";
  // A tenant may not open a binding's page.
  if (isTenant) return binding;
  return <TargetLink target={{ kind: "ClusterBinding", name: binding }} />;
}

function describeVolumes({ spec }: Cluster): string {
  const size = `${spec.storage?.size} each`;
  const storageClass = spec.storage?.storageClassName;
  return storageClass ? `${size}, ${storageClass}` : size;
}

function describeDeletion({ spec }: Cluster): string {
  if (spec.deletionProtection) return "Refused";
  if (spec.deletionPolicy === "Retain") return "Keeps the volumes";
  return "Deletes the volumes";
}
