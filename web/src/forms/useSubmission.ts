/** Sends a form's writes, and holds how that stands. */

import { useState } from "react";
import { Changed, NoAnswer, Sender } from "../api/sender";
import type { Operation } from "../api/types";
import type { Write } from "../api/writes";
import { useFeed } from "../live/FeedProvider";

/** What follows once all writes are answered. It is given the last reply. */
export type Sequel = (reply: unknown) => void;

export interface Submission {
  isBusy: boolean;
  error: unknown;
  /** Whether the last writes got no answer. Only they can be sent until they do. */
  isInDoubt: boolean;
  /** Sends the writes in turn. */
  send(makeWrites: () => Write[], sequel: Sequel): Promise<void>;
  /** Sends the last writes again, under the same keys and with the same sequel. */
  resend(): Promise<void>;
}

export function useSubmission(): Submission {
  const feed = useFeed();
  const [sender] = useState(() => new Sender());
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState<unknown>();
  const [unanswered, setUnanswered] = useState<{
    writes: Write[];
    sequel: Sequel;
  }>();

  async function sendInTurn(writes: Write[], sequel: Sequel) {
    let reply: unknown;
    for (const [index, write] of writes.entries()) {
      try {
        reply = await sender.send(write);
      } catch (error) {
        if (error instanceof NoAnswer)
          setUnanswered({ writes: writes.slice(index), sequel });
        if (error instanceof Changed) feed.adopt(error.current);
        throw error;
      }
      if (!write.isCheck) feed.track(reply as Operation);
    }
    sequel(reply);
  }

  async function send(makeWrites: () => Write[], sequel: Sequel) {
    setBusy(true);
    setError(undefined);
    setUnanswered(undefined);
    try {
      await sendInTurn(makeWrites(), sequel);
    } catch (error) {
      setError(error);
    } finally {
      setBusy(false);
    }
  }

  async function resend() {
    if (unanswered) await send(() => unanswered.writes, unanswered.sequel);
  }

  return { isBusy, error, isInDoubt: unanswered !== undefined, send, resend };
}
