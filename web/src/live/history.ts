/**
 * Operations, events and the audit trail: pages from the server, merged with the updates that
 * the feed has brought.
 */

import { useInfiniteQuery } from "@tanstack/react-query";
import { api, bodyOf } from "../api/client";
import type { AuditEntry, Event, Operation, Target } from "../api/types";
import { newestFirst } from "../lib/resources";
import { SECOND } from "../lib/time";
import { useCache } from "./FeedProvider";

export interface History<T> {
  /** Absent until the first page has come. */
  items?: T[];
  error: Error | null;
  retry: () => void;
  /** Absent at the end. */
  loadMore?: () => void;
  loadingMore: boolean;
}

export interface Filter extends Partial<Target> {
  since?: string;
}

export interface RequestFilter extends Filter {
  actor?: string;
}

type Entry = Operation | Event | AuditEntry;

type ReadPage<T> = (
  page: { pageSize: number; pageToken?: string },
  signal: AbortSignal,
) => Promise<{ items: T[]; nextPageToken?: string }>;

const PAGE_SIZE = 50;
const AUDIT_POLL_INTERVAL = 10 * SECOND;

const changedAt = (entry: Entry) =>
  Date.parse("updatedAt" in entry ? entry.updatedAt : entry.createdAt);

function matchesFilter(
  { target, createdAt }: Operation | Event,
  filter: Filter,
): boolean {
  if (filter.since && Date.parse(createdAt) < Date.parse(filter.since))
    return false;
  return (["kind", "namespace", "name"] as const).every(
    (part) => !filter[part] || filter[part] === target[part],
  );
}

/** Of an entry that is in both, the later version is kept. */
function mergeUpdates<T extends Entry>(listed: T[], updates: Iterable<T>): T[] {
  const merged = new Map(listed.map((entry) => [entry.id, entry]));
  for (const entry of updates) {
    const known = merged.get(entry.id);
    if (!known || changedAt(entry) >= changedAt(known)) {
      merged.set(entry.id, entry);
    }
  }
  return [...merged.values()];
}

function useHistory<T extends Entry>(
  key: unknown[],
  read: ReadPage<T>,
  updates: ReadonlyMap<string, T>,
  wanted: (entry: T) => boolean,
  refetchInterval?: number,
): History<T> {
  const { epoch } = useCache();
  const query = useInfiniteQuery({
    queryKey: [...key, epoch],
    queryFn: ({ pageParam, signal }) =>
      read({ pageSize: PAGE_SIZE, pageToken: pageParam || undefined }, signal),
    initialPageParam: "",
    getNextPageParam: (page) => page.nextPageToken,
    ...(refetchInterval && { refetchInterval }),
  });
  const listed = query.data?.pages.flatMap((page) => page.items);
  const merged = mergeUpdates(listed ?? [], updates.values());

  // An update older than the last page would hide that there is a gap before
  // it.
  const oldest = query.hasNextPage
    ? Date.parse(listed?.at(-1)?.createdAt ?? "")
    : 0;
  const items = merged.filter(
    (entry) => wanted(entry) && Date.parse(entry.createdAt) >= oldest,
  );
  items.sort(newestFirst((entry) => entry.createdAt));

  return {
    items: listed ? items : undefined,
    error: query.error,
    retry: () => void query.refetch(),
    loadMore: query.hasNextPage ? () => void query.fetchNextPage() : undefined,
    loadingMore: query.isFetchingNextPage,
  };
}

export function useOperations(
  filter: RequestFilter & { state?: Operation["state"] },
): History<Operation> {
  const { operations } = useCache();

  const read: ReadPage<Operation> = (page, signal) =>
    bodyOf(
      api.GET("/api/v1/operations", {
        params: { query: { ...filter, ...page } },
        signal,
      }),
    );

  const wanted = (operation: Operation) =>
    matchesFilter(operation, filter) &&
    (!filter.actor || filter.actor === operation.actor) &&
    (!filter.state || filter.state === operation.state);
  return useHistory(["operations", filter], read, operations, wanted);
}

export function useEvents(filter: Filter): History<Event> {
  const { events } = useCache();
  const read: ReadPage<Event> = (page, signal) =>
    bodyOf(
      api.GET("/api/v1/events", {
        params: { query: { ...filter, ...page } },
        signal,
      }),
    );
  const wanted = (event: Event) => matchesFilter(event, filter);
  return useHistory(["events", filter], read, events, wanted);
}

/** The audit trail is not in the feed, so it is polled. */
export function useAudit(filter: RequestFilter): History<AuditEntry> {
  const read: ReadPage<AuditEntry> = (page, signal) =>
    bodyOf(
      api.GET("/api/v1/audit", {
        params: { query: { ...filter, ...page } },
        signal,
      }),
    );
  return useHistory(
    ["audit", filter],
    read,
    new Map(),
    () => true,
    AUDIT_POLL_INTERVAL,
  );
}
