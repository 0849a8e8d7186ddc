import type { ReactNode } from "react";
import type { Cluster } from "../../api/types";
import { formatDateTime } from "../../lib/format";
import { type Past, predates } from "../../lib/recovery";
import { targetOf } from "../../lib/resources";
import { usePaged } from "../../ui/paging";
import { TargetLink } from "../../ui/values";

interface Period {
  shape: string;
  at: number;
  key: string;
  text: ReactNode;
}

function periodsOf(
  { windows, gaps, restores }: Past,
  cluster?: Cluster,
): Period[] {
  const periods: Period[] = [];
  for (const { from, to, isOpen, schedule, listed } of windows) {
    const text = `Every second from ${formatDateTime(from)} until ${isOpen ? "now" : formatDateTime(to)}`;
    periods.push({
      shape: "window",
      at: from,
      key: `${schedule.metadata.id} ${text}`,
      text: predates(cluster, to, listed.timeline)
        ? `${text}, of an earlier cluster of this name`
        : text,
    });
  }
  for (const { from, to } of gaps) {
    const text = `Nothing between ${formatDateTime(from)} and ${formatDateTime(to)}`;
    periods.push({ shape: "gap", at: from, key: text, text });
  }
  for (const { at, resource } of restores) {
    const text = (
      <>
        The restore <TargetLink short target={targetOf(resource)} /> began at{" "}
        {formatDateTime(at)}
      </>
    );
    periods.push({ shape: "restore", at, key: resource.metadata.id, text });
  }
  return periods.sort((one, other) => other.at - one.at);
}

/** The windows, gaps and restores of the timeline in words, the newest first. */
export function Periods({ past, cluster }: { past: Past; cluster?: Cluster }) {
  const { shown, pager } = usePaged(periodsOf(past, cluster), 6);
  if (shown.length === 0) return null;
  return (
    <>
      <ol className="rows panel-foot" aria-label="Windows, gaps and restores">
        {shown.map(({ shape, key, text }) => (
          <li key={key} className="row legend">
            <span>
              <i data-shape={shape} /> {text}
            </span>
          </li>
        ))}
      </ol>
      {pager}
    </>
  );
}
