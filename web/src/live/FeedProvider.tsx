/**
 * Runs one Feed while someone is signed in, and gives components access to it.
 */

import { useQueryClient } from "@tanstack/react-query";
import {
  createContext,
  type ReactNode,
  useContext,
  useEffect,
  useState,
} from "react";
import { useStore } from "../lib/store";
import type { ResourceCache } from "./cache";
import { Feed } from "./feed";

const FeedContext = createContext<Feed | undefined>(undefined);

export function FeedProvider({
  isTenant,
  children,
}: {
  isTenant: boolean;
  children: ReactNode;
}) {
  const queries = useQueryClient();
  const [feed] = useState(() => new Feed(queries, isTenant));
  useEffect(() => {
    const stop = new AbortController();
    void feed.follow(stop.signal);
    return () => stop.abort();
  }, [feed]);
  return <FeedContext value={feed}>{children}</FeedContext>;
}

export function useFeed(): Feed {
  const feed = useContext(FeedContext);
  if (!feed) throw new Error("useFeed needs a FeedProvider");
  return feed;
}

/** For views, which the shell shows only once the cache has been loaded. */
export function useCache(): ResourceCache {
  const cache = useStore(useFeed().cache);
  if (!cache) throw new Error("the cache has not been loaded yet");
  return cache;
}
