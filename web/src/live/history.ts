/** Operations and events: pages from the server, with the feed's news laid over them. */

import { useInfiniteQuery } from "@tanstack/react-query";
import { api, body } from "../api/client";
import type { Event, Operation, Target } from "../api/types";
import { newestFirst } from "../lib/resources";
import { useWorld } from "./FeedProvider";

export interface History<T> {
  /** Absent until the first page has come. */
  items?: T[];
  error: Error | null;
  retry: () => void;
  /** Absent at the end. */
  loadMore?: () => void;
  loadingMore: boolean;
}

type Filter = Partial<Target>;
type Entry = Operation | Event;
type Read<T> = (
  page: { pageSize: number; pageToken?: string },
  signal: AbortSignal,
) => Promise<{ items: T[]; nextPageToken?: string }>;

const changedAt = (entry: Entry) =>
  Date.parse("updatedAt" in entry ? entry.updatedAt : entry.createdAt);

const concerns = ({ target }: Entry, filter: Filter) =>
  (["kind", "namespace", "name"] as const).every(
    (part) => !filter[part] || filter[part] === target[part],
  );

function useHistory<T extends Entry>(
  key: unknown[],
  read: Read<T>,
  news: ReadonlyMap<string, T>,
  wanted: (entry: T) => boolean,
): History<T> {
  const query = useInfiniteQuery({
    queryKey: [...key, useWorld().epoch],
    queryFn: ({ pageParam, signal }) =>
      read({ pageSize: 50, pageToken: pageParam || undefined }, signal),
    initialPageParam: "",
    getNextPageParam: (page) => page.nextPageToken,
  });
  const listed = query.data?.pages.flatMap((page) => page.items);
  const merged = new Map(listed?.map((entry) => [entry.id, entry]));
  for (const entry of news.values()) {
    const known = merged.get(entry.id);
    if (!known || changedAt(entry) >= changedAt(known))
      merged.set(entry.id, entry);
  }
  // News older than the last page would hide that there is a gap before it.
  const oldest = query.hasNextPage
    ? Date.parse(listed?.at(-1)?.createdAt ?? "")
    : 0;
  const items = [...merged.values()].filter(
    (entry) => wanted(entry) && Date.parse(entry.createdAt) >= oldest,
  );
  return {
    items: listed && items.sort(newestFirst((entry) => entry.createdAt)),
    error: query.error,
    retry: () => void query.refetch(),
    loadMore: query.hasNextPage ? () => void query.fetchNextPage() : undefined,
    loadingMore: query.isFetchingNextPage,
  };
}

export function useOperations(
  filter: Filter & { state?: Operation["state"] },
): History<Operation> {
  const read: Read<Operation> = (page, signal) =>
    body(
      api.GET("/api/v1/operations", {
        params: { query: { ...filter, ...page } },
        signal,
      }),
    );
  const wanted = (operation: Operation) =>
    concerns(operation, filter) &&
    (!filter.state || filter.state === operation.state);
  return useHistory(
    ["operations", filter],
    read,
    useWorld().operations,
    wanted,
  );
}

export function useEvents(filter: Filter): History<Event> {
  const read: Read<Event> = (page, signal) =>
    body(
      api.GET("/api/v1/events", {
        params: { query: { ...filter, ...page } },
        signal,
      }),
    );
  return useHistory(["events", filter], read, useWorld().events, (event) =>
    concerns(event, filter),
  );
}
