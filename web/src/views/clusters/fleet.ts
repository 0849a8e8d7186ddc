/** Filters and orders the fleet by the URL's query. */

import type { Cluster } from "../../api/types";
import { needsAttention, statusOf } from "../../findings/status";
import { databaseSize } from "../../lib/clusters";
import { formatLabels } from "../../lib/format";
import {
  byName,
  compareText,
  type DisplayStatus,
  keyOf,
  trueCondition,
} from "../../lib/resources";
import { matcher } from "../../lib/urlState";

/** No binding's name has brackets. The API's own filter uses it too. */
const ON_THE_HOST = "(host)";

/** What the filters look at, worked out once for each state of the fleet. */
export interface Entry {
  cluster: Cluster;
  status: DisplayStatus;
  namespace: string;
  version: string;
  binding: string;
  searchText: string;
}

export function entriesOf(clusters: Iterable<Cluster>, now: number): Entry[] {
  return [...clusters].sort(byName).map((cluster) => {
    const { metadata, spec } = cluster;
    const status = statusOf(cluster, now);
    const version = cluster.status?.version ?? spec.version ?? "";
    const binding = spec.placement?.clusterBinding ?? ON_THE_HOST;
    const words = [
      keyOf(metadata),
      status.label,
      version,
      spec.version,
      binding,
      formatLabels(metadata.labels),
    ];
    return {
      cluster,
      status,
      namespace: metadata.namespace ?? "",
      version,
      binding,
      searchText: words.join(" "),
    };
  });
}

export const STATES = [
  {
    value: "attention",
    label: "Needs attention",
    has: ({ status }: Entry) => needsAttention(status),
  },
  {
    value: "changing",
    label: "Changing",
    has: ({ status }: Entry) => status.tone === "busy",
  },
  {
    value: "running",
    label: "Running",
    has: ({ status }: Entry) => status.tone === "good",
  },
  {
    value: "paused",
    label: "Paused",
    has: ({ cluster }: Entry) => cluster.spec.paused,
  },
  {
    value: "no-backup",
    label: "Has no backup",
    has: ({ cluster }: Entry) => !trueCondition(cluster, "BackedUp"),
  },
  {
    value: "flawed",
    label: "Version has flaws",
    has: ({ cluster }: Entry) => trueCondition(cluster, "VersionAdvisory"),
  },
];

const WORST_FIRST = ["bad", "warning", "busy", "neutral", "good"];

function fullness({ cluster }: Entry): number {
  const quota = cluster.status?.quotaBytes;
  return quota ? (databaseSize(cluster) ?? 0) / quota : 0;
}

const lastBackup = ({ cluster }: Entry) =>
  Date.parse(cluster.status?.lastBackupTime ?? "") || 0;

/** The lowest rank comes first. */
export const ORDERS = [
  {
    value: "status",
    label: "The worst first",
    rank: ({ status }: Entry) => WORST_FIRST.indexOf(status.tone),
  },
  {
    value: "fullness",
    label: "The fullest first",
    rank: (entry: Entry) => -fullness(entry),
  },
  { value: "backup", label: "The oldest backup first", rank: lastBackup },
];

const EXACT_FILTERS = ["namespace", "version", "binding"] as const;

export function selectEntries(
  entries: Entry[],
  query: URLSearchParams,
): Entry[] {
  const matches = matcher(query.get("search") ?? "");
  let selected = entries.filter(({ searchText }) => matches(searchText));
  for (const name of EXACT_FILTERS) {
    const wanted = query.get(name);
    if (wanted) selected = selected.filter((entry) => entry[name] === wanted);
  }

  const state = STATES.find(({ value }) => value === query.get("state"));
  if (state) selected = selected.filter(state.has);
  const order = ORDERS.find(({ value }) => value === query.get("order"));
  if (order) selected.sort((one, other) => order.rank(one) - order.rank(other));
  return selected;
}

export const valuesOf = (
  entries: Entry[],
  name: (typeof EXACT_FILTERS)[number],
) =>
  [...new Set(entries.map((entry) => entry[name]))]
    .filter(Boolean)
    .sort(compareText);
