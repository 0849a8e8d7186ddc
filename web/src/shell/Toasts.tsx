import { CloseButton } from "@mantine/core";
import { useEffect } from "react";
import type { Operation } from "../api/types";
import { toSentence } from "../lib/format";
import { isUnfinished, keyOf } from "../lib/resources";
import { useStore } from "../lib/store";
import { useFeed } from "../live/FeedProvider";
import { Notice } from "../ui/Notice";
import { describeOperation, STATE_TONES } from "../views/activity/wording";

/** How long a toast stays. That of a failure stays until it is dismissed. */
const TOAST_DURATION = 5000;

/**
 * Tells how each operation that this tab began has ended, wherever the user is
 * by then.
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
      {ended.map((operation) => (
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
  const { id, state, target, message } = operation;
  useEffect(() => {
    if (state === "Failed") return;
    const timer = setTimeout(dismiss, TOAST_DURATION, id);
    return () => clearTimeout(timer);
  }, [id, state, dismiss]);
  const close = (
    <CloseButton size="sm" aria-label="Dismiss" onClick={() => dismiss(id)} />
  );

  return (
    <Notice
      tone={STATE_TONES[state]}
      title={`${describeOperation(operation)} ${keyOf(target)}: ${state.toLowerCase()}`}
      action={close}
    >
      {state !== "Succeeded" && toSentence(message)}
    </Notice>
  );
}
