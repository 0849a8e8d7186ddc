import { CloseButton } from "@mantine/core";
import { useEffect, useState } from "react";
import { Link } from "react-router";
import type { Operation } from "../api/types";
import { isUnfinished, targetPath } from "../lib/resources";
import { useStore } from "../lib/store";
import { SECOND } from "../lib/time";
import { useFeed } from "../live/FeedProvider";
import { Notice } from "../ui/Notice";
import { describeOperation, STATE_TONES } from "../views/activity/wording";

const SUCCESS_SHOWN_FOR = 5 * SECOND;
const FAILURE_SHOWN_FOR = 15 * SECOND;

/**
 * Tells how each operation that this tab began has ended, wherever the person
 * is by then. They have room of their own, and cover nothing.
 */
export function Toasts() {
  const feed = useFeed();
  const cache = useStore(feed.cache);
  const awaitedIds = useStore(feed.awaited);
  const ended = awaitedIds
    .flatMap((id) => cache?.operations.get(id) ?? [])
    .filter((operation) => !isUnfinished(operation));

  return (
    <div className="toasts" role="log" aria-label="Finished operations">
      {ended.reverse().map((operation) => (
        <Toast key={operation.id} operation={operation} dismiss={feed.forget} />
      ))}
    </div>
  );
}

function Toast({
  operation,
  dismiss,
}: {
  operation: Operation;
  dismiss: (id: string) => void;
}) {
  const { id, state, target } = operation;
  const [hasFocus, setFocus] = useState(false);
  useEffect(() => {
    if (hasFocus) return;
    const duration = state === "Failed" ? FAILURE_SHOWN_FOR : SUCCESS_SHOWN_FOR;
    const timer = setTimeout(dismiss, duration, id);
    return () => clearTimeout(timer);
  }, [id, state, hasFocus, dismiss]);

  const holds = {
    onFocus: () => setFocus(true),
    onBlur: () => setFocus(false),
  };
  const close = (
    <CloseButton
      size="sm"
      aria-label="Dismiss"
      onClick={() => dismiss(id)}
      {...holds}
    />
  );
  const history = target.kind === "Secret" ? "" : "/activity";

  return (
    <Notice tone={STATE_TONES[state]} action={close}>
      {describeOperation(operation)} {target.name}: {state.toLowerCase()}.{" "}
      {state === "Failed" && (
        <Link to={targetPath(target) + history} {...holds}>
          See why
        </Link>
      )}
    </Notice>
  );
}
