import { CloseButton } from "@mantine/core";
import { useEffect } from "react";
import type { Operation } from "../api/types";
import { sentence } from "../lib/format";
import { isUnfinished, keyOf } from "../lib/resources";
import { useStore } from "../lib/store";
import { useFeed } from "../live/FeedProvider";
import { Notice } from "../ui/Notice";
import { describe, STATE_TONES } from "../views/activity/wording";

/** Tells how each operation that this tab began has ended, wherever the user is by then. */
export function Toasts() {
  const feed = useFeed();
  const world = useStore(feed.world);
  const ended = useStore(feed.awaited)
    .flatMap((id) => world?.operations.get(id) ?? [])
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
    const timer = setTimeout(dismiss, 5000, id);
    return () => clearTimeout(timer);
  }, [id, state, dismiss]);
  const close = (
    <CloseButton size="sm" aria-label="Dismiss" onClick={() => dismiss(id)} />
  );
  return (
    <Notice
      tone={STATE_TONES[state]}
      title={`${describe(operation)} ${keyOf(target)}: ${state.toLowerCase()}`}
      action={close}
    >
      {state !== "Succeeded" && sentence(message)}
    </Notice>
  );
}
