/**
 * Keeps the cache current by following the change feed. It retries after a
 * failure, and lists everything again when its cursor has expired.
 */

import type { QueryClient } from "@tanstack/react-query";
import { api, bodyOf } from "../api/client";
import { ApiError, hasStatus } from "../api/problem";
import type { Operation, Stored } from "../api/types";
import { Store } from "../lib/store";
import { pause } from "../lib/time";
import {
  applyChanges,
  type Change,
  changeTo,
  type ResourceCache,
} from "./cache";
import { loadClusters, loadRest } from "./load";

export interface Outage {
  since: string;
  error: unknown;
}

/** However busy the fleet is, a page is drawn at most this often. */
const PAUSE_AFTER_CHANGES = 100;
const SHORTEST_PAUSE = 250;
const LONGEST_PAUSE = 10_000;
const PAGE_SIZE = 500;

export class Feed {
  readonly cache = new Store<ResourceCache | undefined>(undefined);
  readonly outage = new Store<Outage | undefined>(undefined);
  /**
   * The IDs of operations that this tab began, and whose end the user has not
   * yet been told of.
   */
  readonly awaited = new Store<string[]>([]);
  #cursor: string | undefined;
  #interrupt = new AbortController();

  constructor(
    private readonly queries: QueryClient,
    private readonly isTenant: boolean,
  ) {}

  /** Takes in a resource that a form has found to be newer than the cache's. */
  adopt(current: Stored) {
    const cache = this.cache.get();
    if ("keys" in current) {
      void this.queries.invalidateQueries({ queryKey: ["secrets"] });
    } else if (cache) {
      this.cache.set(applyChanges(cache, [changeTo(current)]));
    }
  }

  /** Gives up the request or the pause in hand, and asks again. */
  retryNow = () => this.#interrupt.abort();

  /**
   * Shows an operation that was just accepted, without waiting for the feed.
   */
  track(operation: Operation) {
    const cache = this.cache.get();
    if (cache && !cache.operations.has(operation.id)) {
      const change: Change = {
        type: "Operation",
        target: operation.target,
        operation,
      };
      this.cache.set(applyChanges(cache, [change]));
    }
    this.awaited.set([...new Set([...this.awaited.get(), operation.id])]);
  }

  forget = (id: string) =>
    this.awaited.set(this.awaited.get().filter((other) => other !== id));

  async follow(stop: AbortSignal) {
    for (const type of ["online", "offline", "visibilitychange"]) {
      addEventListener(type, this.retryNow, { signal: stop });
    }
    let failures = 0;
    while (!stop.aborted) {
      this.#interrupt = new AbortController();
      const signal = AbortSignal.any([stop, this.#interrupt.signal]);
      // A browser gives all its tabs six HTTP/1.1 connections to a server, so a
      // hidden tab holds none.
      if (document.hidden && this.#cursor) {
        await pause(LONGEST_PAUSE, signal);
        continue;
      }
      try {
        await this.#advance(signal);
        // What is not in the feed is as old as the outage.
        if (failures > 0) void this.queries.invalidateQueries();
        failures = 0;
        this.outage.set(undefined);
      } catch (error) {
        if (error === signal.reason) continue;
        if (hasStatus(error, 410)) {
          // The cursor has expired, so the next pass lists everything again.
          this.#cursor = undefined;
        } else {
          const since = this.outage.get()?.since ?? new Date().toISOString();
          this.outage.set({ since, error });
        }
        const retryAfter = error instanceof ApiError ? error.retryAfter : 0;
        await pause(retryAfter + backoff(failures), signal);
        failures += 1;
      }
    }
  }

  async #load(signal: AbortSignal) {
    const earlier = this.cache.get();
    const { cache, cursor } = await loadClusters(signal);
    if (!earlier?.isWhole) this.cache.set(cache);

    const whole = await loadRest(cache, this.isTenant, signal);
    this.#cursor = cursor;
    this.cache.set({ ...whole, epoch: (earlier?.epoch ?? 0) + 1 });
  }

  async #advance(signal: AbortSignal) {
    if (!this.#cursor) return this.#load(signal);

    // After an outage, an answer at once shows that it is over.
    const wait = this.outage.get() ? undefined : "30s";
    const query = { cursor: this.#cursor, wait, pageSize: PAGE_SIZE };
    const { items, cursor } = await bodyOf(
      api.GET("/api/v1/changes", { params: { query }, signal }),
    );
    this.#cursor = cursor;
    const cache = this.cache.get();
    if (!cache || items.length === 0) return;

    this.cache.set(applyChanges(cache, items));
    this.#refreshWhatDependsOn(items);
    if (items.length < PAGE_SIZE) await pause(PAUSE_AFTER_CHANGES, signal);
  }

  #refreshWhatDependsOn(changes: Change[]) {
    const keys = new Set<string>();
    for (const { target, operation } of changes) {
      if (target.kind === "Secret") keys.add("secrets");
      if (operation?.finishedAt) keys.add("usage").add("namespaces");
    }
    for (const key of keys)
      void this.queries.invalidateQueries({ queryKey: [key] });
  }
}

/** How long to pause after a failure: exponential, with jitter. */
function backoff(earlierFailures: number): number {
  const longest = Math.min(
    SHORTEST_PAUSE * 2 ** earlierFailures,
    LONGEST_PAUSE,
  );
  const jitter = 0.5 + Math.random() / 2;
  return longest * jitter;
}
