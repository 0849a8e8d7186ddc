/** Sends a form's writes, and holds how that stands. */

import { useState } from "react";
import { Changed, NoAnswer, Sender } from "../api/sender";
import type { Operation } from "../api/types";
import type { Write } from "../api/writes";
import { useFeed } from "../live/FeedProvider";

export interface Submission {
  isBusy: boolean;
  error: unknown;
  /** Whether the last writes got no answer. Only they can be sent until they do. */
  isInDoubt: boolean;
  /** Sends the writes in turn. Gives the last reply, or nothing after a failure. */
  send(makeWrites: () => Write[]): Promise<{ reply: unknown } | undefined>;
  /** Sends the last writes again, under the same keys. */
  resend(): Promise<{ reply: unknown } | undefined>;
}

export function useSubmission(): Submission {
  const feed = useFeed();
  const [sender] = useState(() => new Sender());
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState<unknown>();
  const [unanswered, setUnanswered] = useState<Write[]>();

  async function sendInTurn(writes: Write[]) {
    let reply: unknown;
    for (const [index, write] of writes.entries()) {
      try {
        reply = await sender.send(write);
      } catch (error) {
        if (error instanceof NoAnswer) setUnanswered(writes.slice(index));
        if (error instanceof Changed) feed.adopt(error.current);
        throw error;
      }
      if (!write.isCheck) feed.track(reply as Operation);
    }
    return { reply };
  }

  async function send(makeWrites: () => Write[]) {
    setBusy(true);
    setError(undefined);
    setUnanswered(undefined);
    try {
      return await sendInTurn(makeWrites());
    } catch (error) {
      setError(error);
      return undefined;
    } finally {
      setBusy(false);
    }
  }

  return {
    isBusy,
    error,
    isInDoubt: unanswered !== undefined,
    send,
    resend: () => send(() => unanswered ?? []),
  };
}
