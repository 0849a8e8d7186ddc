import { Box, Button, Group } from "@mantine/core";
import { History as HistoryIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { Event, Operation, Target } from "../../api/types";
import { sentence, span, words } from "../../lib/format";
import { isUnfinished, nounOf } from "../../lib/resources";
import { type History, useEvents, useOperations } from "../../live/history";
import { Empty, Pending } from "../../ui/states";
import { ToneIcon } from "../../ui/tones";
import { TargetLink, Time, WorkDone } from "../../ui/values";
import { describe, STATE_TONES } from "./wording";

/** With `ofOne`, the rows are about the resource in view, and do not name it. */
export function OperationRows({
  operations,
  ofOne,
}: {
  operations: Operation[];
  ofOne?: boolean;
}) {
  return (
    <ul className="rows">
      {operations.map((operation) => {
        const {
          id,
          state,
          target,
          actor,
          message,
          progress,
          createdAt,
          finishedAt,
        } = operation;
        return (
          <li key={id} className="row" data-tone={STATE_TONES[state]}>
            <ToneIcon tone={STATE_TONES[state]} />
            <div className="row-main">
              <span className="name">
                {describe(operation)} {!ofOne && <TargetLink target={target} />}
              </span>{" "}
              <span className="muted">by {actor}</span>
              <div className="muted">{sentence(message)}</div>
              {progress && isUnfinished(operation) && (
                <Box maw="28rem" mt={4}>
                  <WorkDone progress={progress} />
                </Box>
              )}
            </div>
            <div className="row-aside">
              <div>
                <span className="name toned">{state}</span>
                {finishedAt &&
                  ` in ${span(Date.parse(finishedAt) - Date.parse(createdAt))}`}
              </div>
              <Time at={createdAt} />
            </div>
          </li>
        );
      })}
    </ul>
  );
}

function EventRows({ events, ofOne }: { events: Event[]; ofOne: boolean }) {
  return (
    <ul className="rows">
      {events.map(({ id, type, reason, message, target, createdAt }) => {
        const tone = type === "Warning" ? "warning" : "neutral";
        return (
          <li key={id} className="row" data-tone={tone}>
            <ToneIcon tone={tone} />
            <div className="row-main">
              <span className="name">{words(reason)}</span>{" "}
              {!ofOne && (
                <span className="muted">
                  · {nounOf(target.kind)} <TargetLink target={target} />
                </span>
              )}
              <div className="muted">{sentence(message)}</div>
            </div>
            <div className="row-aside">
              {type === "Warning" && <div className="name toned">Warning</div>}
              <Time at={createdAt} />
            </div>
          </li>
        );
      })}
    </ul>
  );
}

function Paged<T>({
  history,
  empty,
  rows,
}: {
  history: History<T>;
  empty: ReactNode;
  rows: (items: T[]) => ReactNode;
}) {
  const { items, error, retry, loadMore, loadingMore } = history;
  if (!items) return <Pending error={error} retry={retry} />;
  return (
    <>
      {items.length > 0 ? rows(items) : empty}
      {error && <Pending error={error} retry={retry} />}
      {loadMore && (
        <Group className="panel-foot" justify="center" p="xs">
          <Button
            size="xs"
            variant="default"
            loading={loadingMore}
            onClick={loadMore}
          >
            Show older
          </Button>
        </Group>
      )}
    </>
  );
}

export function Operations({
  filter,
}: {
  filter: Partial<Target> & { state?: Operation["state"] };
}) {
  const empty = (
    <Empty icon={HistoryIcon} title="No operations">
      Each request through the API or the console is recorded here, and kept for
      90 days.
    </Empty>
  );
  return (
    <Paged
      history={useOperations(filter)}
      empty={empty}
      rows={(items) => (
        <OperationRows operations={items} ofOne={Boolean(filter.name)} />
      )}
    />
  );
}

/** With `most`, only the newest are shown. */
export function Events({
  filter,
  most,
}: {
  filter: Partial<Target>;
  most?: number;
}) {
  const history = useEvents(filter);
  const shown = most
    ? { ...history, items: history.items?.slice(0, most), loadMore: undefined }
    : history;
  const empty = (
    <Empty icon={HistoryIcon} title="No events">
      What Tapestry sees, does and repairs by itself is recorded here, and kept
      for 30 days.
    </Empty>
  );
  return (
    <Paged
      history={shown}
      empty={empty}
      rows={(items) => (
        <EventRows events={items} ofOne={Boolean(filter.name)} />
      )}
    />
  );
}
