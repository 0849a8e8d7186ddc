import {
  createContext,
  type ReactNode,
  useContext,
  useEffect,
  useState,
} from "react";
import { useStore } from "../lib/store";
import { Feed } from "./feed";
import type { World } from "./world";

const FeedContext = createContext<Feed | undefined>(undefined);

export function FeedProvider({ children }: { children: ReactNode }) {
  const [feed] = useState(() => new Feed());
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

/** For views, which the shell shows only once the world has been listed. */
export function useWorld(): World {
  const world = useStore(useFeed().world);
  if (!world) throw new Error("the world has not been listed yet");
  return world;
}
