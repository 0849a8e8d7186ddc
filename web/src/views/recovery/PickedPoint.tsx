import { Group } from "@mantine/core";
import { useCaller } from "../../auth/caller";
import { formatDateTime } from "../../lib/format";
import type { Point } from "../../lib/recovery";
import { backupRestorePath } from "../../lib/restores";
import { toTimestamp } from "../../lib/time";
import { LinkButton } from "../../ui/links";
import { Notice } from "../../ui/Notice";

interface Props {
  point?: Point;
  /** Whether the person has picked no moment, and so means the newest. */
  isLatest: boolean;
  hasCluster: boolean;
}

function describe(point: Point, isLatest: boolean) {
  const time = formatDateTime(point.at);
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

/** What can be restored at the picked moment, and the ways to do that. */
export function PickedPoint({ point, isLatest, hasCluster }: Props) {
  const { mayEdit } = useCaller();
  if (!point)
    return <Notice tone="warning" title="Nothing from that early is kept" />;

  const { tone, title, detail } = describe(point, isLatest);
  const source =
    point.type === "snapshot" ? point.backup : point.window.schedule;
  const logPoint = isLatest ? "latest" : toTimestamp(point.at);
  const to = point.type === "snapshot" ? undefined : logPoint;
  const link = (type: string, label: string) => (
    <LinkButton size="xs" to={backupRestorePath(source, { to, type })}>
      {label}
    </LinkButton>
  );

  return (
    <Notice tone={tone} title={title}>
      {detail}
      {mayEdit(source.metadata.namespace) && (
        <Group gap={6} mt={6}>
          {hasCluster && link("Merge", "Put some keys back")}
          {link("New", "Restore as a new cluster")}
          {hasCluster && link("Replace", "Take the whole cluster back")}
        </Group>
      )}
    </Notice>
  );
}
