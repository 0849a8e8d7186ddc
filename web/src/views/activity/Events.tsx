import type { Event } from "../../api/types";
import { splitWords } from "../../lib/format";
import { nounOf } from "../../lib/resources";
import { type Filter, useEvents } from "../../live/history";
import { useUnsaid } from "../../ui/status";
import { ToneIcon } from "../../ui/tones";
import { TargetLink, Time } from "../../ui/values";
import { Paged } from "./Paged";

function EventRow({
  event,
  hideTarget,
}: {
  event: Event;
  hideTarget?: boolean;
}) {
  const unsaid = useUnsaid();
  const { type, reason, message, target, createdAt } = event;
  const tone = type === "Warning" ? "warning" : "neutral";

  return (
    <li className="row" data-tone={tone}>
      <ToneIcon tone={tone} />
      <div className="row-main">
        <span className="name">{splitWords(reason)}</span>{" "}
        {!hideTarget && (
          <span className="muted">
            · {nounOf(target.kind)} <TargetLink target={target} />
          </span>
        )}
        <div className="muted">{unsaid(message)}</div>
      </div>
      <div className="row-aside">
        {type === "Warning" && <div className="name toned">Warning</div>}
        <Time at={createdAt} />
      </div>
    </li>
  );
}

const EMPTY = {
  title: "No events",
  about:
    "What Tapestry sees, does and repairs by itself is recorded here, and kept for 30 days.",
};

interface Props {
  filter: Filter;
  hideTarget?: boolean;
  /** Only so many of the newest are shown. */
  limit?: number;
}

export function Events({ filter, hideTarget, limit }: Props) {
  const history = useEvents(filter);
  const shown = limit
    ? { ...history, items: history.items?.slice(0, limit), loadMore: undefined }
    : history;

  const rows = (events: Event[]) => (
    <ul className="rows">
      {events.map((event) => (
        <EventRow key={event.id} event={event} hideTarget={hideTarget} />
      ))}
    </ul>
  );
  return <Paged history={shown} empty={EMPTY} rows={rows} />;
}
