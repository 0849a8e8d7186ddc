import type { Binding } from "../../api/types";
import { staleStatus } from "../../findings/finding";
import { useNow } from "../../lib/clock";
import { conditionOf } from "../../lib/resources";
import { Time } from "../../ui/values";

/**
 * A bound cluster is probed every ten seconds, but status keeps the time only
 * every five minutes. So the condition Connected says more.
 */
export function LastAnswer({ binding }: { binding: Binding }) {
  const now = useNow();
  const lastSyncTime = binding.status?.lastSyncTime;
  const connected = conditionOf(binding, "Connected");
  if (!lastSyncTime || !connected) return "Never";
  if (connected.status !== "True")
    return <Time at={connected.lastTransitionTime} />;
  const isStale = staleStatus(lastSyncTime, now).length > 0;
  return isStale ? <Time at={lastSyncTime} /> : "Answers now";
}
