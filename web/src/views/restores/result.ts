import type { Restore } from "../../api/types";
import { formatDateTime, formatDuration, formatNumber } from "../../lib/format";
import { SECOND } from "../../lib/time";

/** What a restore came to, or a preview would, as facts. */
export function resultFactsOf({ spec, status }: Restore) {
  const { reached, keys } = status ?? {};
  const early = reached?.earlyBySeconds;
  const verb = spec.dryRun ? "would be" : "were";

  return {
    "Point reached": reached?.time && formatDateTime(reached.time),
    "At revision":
      reached?.revision !== undefined && formatNumber(reached.revision),
    "May lack writes of": early
      ? `the last ${formatDuration(early * SECOND)}`
      : undefined,
    [`Missing keys that ${verb} put back`]:
      keys && formatNumber(keys.missing ?? 0),
    [`Keys that ${verb} overwritten`]:
      keys && formatNumber(keys.different ?? 0),
    "Keys that are the same": keys && formatNumber(keys.unchanged ?? 0),
  };
}
