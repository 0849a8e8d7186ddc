import type { Cluster } from "../../api/types";
import { takenAt } from "../../lib/backups";
import { formatCount, formatDateTime, formatNumber } from "../../lib/format";
import { predates } from "../../lib/recovery";
import { Notice } from "../../ui/Notice";
import type { Draft } from "./draft";
import type { Source } from "./source";

interface Props {
  cluster: Cluster;
  source: Source;
  draft: Draft;
}

/** The moment that the restored data is of, if that is known. */
function momentOf({ source, draft }: Props): string | undefined {
  const { point } = draft.local;
  if (point === "time") return draft.spec.target?.time;
  if (point !== "snapshot" || !source.snapshot) return undefined;
  return takenAt(source.snapshot);
}

function describeLoss(props: Props): string {
  const { cluster, source, draft } = props;
  const { name } = cluster.metadata;
  const { revision, timeline } = draft.spec.target ?? {};
  const everything = `All that ${name} holds now will be lost`;
  const since = (when: string) =>
    `Every write to ${name} since ${when} will be lost`;

  if (name !== source.clusterName) return everything;
  if (source.undone) return since(`the restore ${source.undone.metadata.name}`);
  if (source.type === "claim")
    return "Every write that this volume lacks will be lost";

  const moment = momentOf(props);
  if (moment && predates(cluster, Date.parse(moment))) return everything;
  if (moment) return since(formatDateTime(moment));
  const isPresentTimeline = !timeline || timeline === cluster.status?.clusterID;
  if (draft.local.point === "revision" && revision && isPresentTimeline)
    return since(`revision ${formatNumber(revision)}`);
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
  const { survivor, members = [] } = props.cluster.status ?? {};
  const { claim } = props.source.query;
  const isFromMember = members.some(({ claimName }) => claimName === claim);
  const isFromSurvivor = survivor !== undefined && survivor === claim;
  const hasBetterMember =
    isFromMember && survivor !== undefined && !isFromSurvivor;

  return (
    <Notice tone="bad" title={describeLoss(props)}>
      {revisions > 0 &&
        `That is at least ${formatCount(revisions, "revision")}. `}
      {isFromSurvivor &&
        "First make sure that the other members cannot return: if they do, nothing is lost. "}
      {hasBetterMember && (
        <strong>The best member to go on from is now {survivor}. </strong>
      )}
      Clients are cut off during the switch. The present volumes are kept, by
      default for a day, in which this can be undone.
    </Notice>
  );
}
