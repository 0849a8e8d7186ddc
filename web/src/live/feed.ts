/** Keeps the world current by following the change feed. */

import { api, body } from "../api/client";
import { hasStatus } from "../api/problem";
import type { Operation } from "../api/types";
import { Store } from "../lib/store";
import { applied, listWorld, type World } from "./world";

export interface Outage {
  since: string;
  error: unknown;
}

/** A connection that died without a word must not look live for long. */
const POLL_TIMEOUT = 40_000;
const LONGEST_PAUSE = 10_000;

export class Feed {
  readonly world = new Store<World | undefined>(undefined);
  readonly outage = new Store<Outage | undefined>(undefined);
  /** The IDs of operations that this tab began, and whose end the user has not yet been told of. */
  readonly awaited = new Store<string[]>([]);
  #cursor: string | undefined;
  #interrupt = new AbortController();

  /** Gives up the request or the pause in hand, and asks again. */
  wake = () => this.#interrupt.abort();

  /** Shows an operation that was just accepted, without waiting for the feed. */
  track(operation: Operation) {
    const world = this.world.get();
    if (world && !world.operations.has(operation.id))
      this.world.set(
        applied(world, [
          { type: "Operation", target: operation.target, operation },
        ]),
      );
    this.awaited.set([...this.awaited.get(), operation.id]);
  }

  forget = (id: string) =>
    this.awaited.set(this.awaited.get().filter((other) => other !== id));

  async follow(stop: AbortSignal) {
    for (const type of ["online", "offline", "visibilitychange"])
      addEventListener(type, this.wake, { signal: stop });
    let failures = 0;
    while (!stop.aborted) {
      this.#interrupt = new AbortController();
      const signal = AbortSignal.any([stop, this.#interrupt.signal]);
      // A browser gives all its tabs six HTTP/1.1 connections to a server, so a hidden tab holds none.
      if (document.hidden && this.#cursor) {
        await pause(LONGEST_PAUSE, signal);
        continue;
      }
      try {
        await this.#advance(signal);
        failures = 0;
        this.outage.set(undefined);
      } catch (error) {
        if (signal.aborted) continue;
        if (hasStatus(error, 410)) this.#cursor = undefined;
        else
          this.outage.set({
            since: this.outage.get()?.since ?? new Date().toISOString(),
            error,
          });
        await pause(
          Math.min(250 * 2 ** failures++, LONGEST_PAUSE) *
            (0.5 + Math.random() / 2),
          signal,
        );
      }
    }
  }

  async #advance(signal: AbortSignal) {
    if (!this.#cursor) {
      const { world, cursor } = await listWorld(
        (this.world.get()?.epoch ?? 0) + 1,
        signal,
      );
      this.#cursor = cursor;
      this.world.set(world);
      return;
    }
    // After an outage, an answer at once shows that it is over.
    const query = {
      cursor: this.#cursor,
      wait: this.outage.get() ? undefined : "30s",
      pageSize: 500,
    };
    const limited = AbortSignal.any([
      signal,
      AbortSignal.timeout(POLL_TIMEOUT),
    ]);
    const { items, cursor } = await body(
      api.GET("/api/v1/changes", { params: { query }, signal: limited }),
    );
    this.#cursor = cursor;
    const world = this.world.get();
    if (world && items.length > 0) this.world.set(applied(world, items));
  }
}

function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, milliseconds);
    signal.addEventListener("abort", end);
  });
}
