import type { Cluster } from "../../api/types";
import { takenAt } from "../../lib/backups";
import { formatCount, formatDateTime, formatNumber } from "../../lib/format";
import { Notice } from "../../ui/Notice";
import type { Draft } from "./draft";
import type { Source } from "./source";

interface Props {
  cluster: Cluster;
  source: Source;
  draft: Draft;
}

function describeLoss({ cluster, source, draft }: Props): string {
  const { name } = cluster.metadata;
  const { time, revision } = draft.spec.target ?? {};
  const { point } = draft.local;
  const since = (when: string) =>
    `Every write to ${name} since ${when} will be lost`;

  if (name !== source.clusterName)
    return `All that ${name} holds now will be lost`;
  if (source.undone) return since(`the restore ${source.undone.metadata.name}`);
  if (source.type === "claim")
    return "Every write that this volume lacks will be lost";
  if (point === "time" && time) return since(formatDateTime(time));
  if (point === "revision" && revision)
    return since(`revision ${formatNumber(revision)}`);
  if (point === "snapshot" && source.snapshot)
    return since(formatDateTime(takenAt(source.snapshot)));
  return "Every write that the source lacks will be lost";
}

/** How far the cluster has moved on since the snapshot, or 0 if that is unknown. */
function revisionsSince({ cluster, source, draft }: Props): number {
  const { etcdRevision, clusterID } = source.snapshot?.status ?? {};
  const current = cluster.status?.revision;
  if (
    draft.local.point !== "snapshot" ||
    etcdRevision === undefined ||
    current === undefined
  )
    return 0;
  return clusterID === cluster.status?.clusterID ? current - etcdRevision : 0;
}

/** What a Replace costs. */
export function Loss(props: Props) {
  const revisions = revisionsSince(props);
  const survivor = props.cluster.status?.survivor;
  const isFromSurvivor =
    survivor !== undefined && survivor === props.source.query.claim;

  return (
    <Notice tone="bad" title={describeLoss(props)}>
      {revisions > 0 &&
        `That is at least ${formatCount(revisions, "revision")}. `}
      {isFromSurvivor &&
        "First make sure that the other members cannot return: if they do, nothing is lost. "}
      Clients are cut off during the switch. The present volumes are kept, by
      default for a day, in which this can be undone.
    </Notice>
  );
}
