import { Group } from "@mantine/core";
import type { Cluster } from "../../api/types";
import { useCaller } from "../../auth/caller";
import { formatDateTime } from "../../lib/format";
import { endOf, type Point, predates } from "../../lib/recovery";
import { backupRestorePath, type RestoreQuery } from "../../lib/restores";
import { toTimestamp } from "../../lib/time";
import { LinkButton } from "../../ui/links";
import { Notice } from "../../ui/Notice";

interface Props {
  point?: Point;
  /** Whether the person has picked no moment, and so means the newest. */
  isLatest: boolean;
  /** Absent if it is gone. */
  cluster?: Cluster;
}

function describe(point: Point, isLatest: boolean) {
  const time = formatDateTime(point.at);
  if (point.type === "exact" && !isLatest && point.at > Date.now()) {
    return {
      tone: "warning",
      title: "By this browser's clock, that moment has not come yet",
      detail: "A restore to a moment that the log has not reached fails.",
    } as const;
  }
  if (point.type === "exact") {
    const title = isLatest
      ? "The last recorded write can be restored"
      : `${time} can be restored`;
    return {
      tone: "good",
      title,
      detail: `It is in the log of ${point.window.schedule.metadata.name}.`,
    } as const;
  }

  const what =
    point.type === "snapshot"
      ? `the snapshot ${point.backup.metadata.name}`
      : "the end of a window";
  if (isLatest) {
    return {
      tone: "neutral",
      title: `The newest point is ${time}`,
      detail: `That is ${what}.`,
    } as const;
  }
  return {
    tone: "warning",
    title: "That very moment cannot be restored",
    detail: `The nearest before it is ${what}, of ${time}.`,
  } as const;
}

function queryOf(point: Point, isLatest: boolean): RestoreQuery {
  if (point.type === "snapshot") return {};
  const { listed } = point.window;
  if (isLatest) return { to: "latest", timeline: listed.timeline };
  return point.type === "exact" ? { to: toTimestamp(point.at) } : endOf(listed);
}

/** What can be restored at the picked moment, and the ways to do that. */
export function PickedPoint({ point, isLatest, cluster }: Props) {
  const { mayEdit } = useCaller();
  if (!point)
    return <Notice tone="warning" title="Nothing from that early is kept" />;

  const { tone, title, detail } = describe(point, isLatest);
  const source =
    point.type === "snapshot" ? point.backup : point.window.schedule;
  const history =
    point.type === "snapshot"
      ? point.backup.status?.clusterID
      : point.window.listed.timeline;
  const query = queryOf(point, isLatest);
  const link = (type: string, label: string) => (
    <LinkButton size="xs" to={backupRestorePath(source, { ...query, type })}>
      {label}
    </LinkButton>
  );

  return (
    <Notice tone={tone} title={title}>
      {detail}
      {predates(cluster, point.at, history) && (
        <strong> It is of an earlier cluster of this name.</strong>
      )}
      {mayEdit(source.metadata.namespace) && (
        <Group gap={6} mt={6}>
          {cluster && link("Merge", "Put some keys back")}
          {link("New", "Restore as a new cluster")}
          {cluster && link("Replace", "Take the whole cluster back")}
        </Group>
      )}
    </Notice>
  );
}
