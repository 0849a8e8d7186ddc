/** A cluster's tab with its members' own figures, read while it is open. */

import { Activity, CircleCheck } from "lucide-react";
import type { Cluster, Schemas } from "../../api/types";
import { formatBytes, formatNumber, splitWords } from "../../lib/format";
import { Panel } from "../../ui/layout";
import { Empty, LoadingOrFailure } from "../../ui/states";
import { Remedies, useUnsaid } from "../../ui/status";
import { ToneIcon } from "../../ui/tones";
import { Chart, type Line } from "./Chart";
import { type Reading, useReadings } from "./useReadings";

type Figures = Schemas["MemberDiagnostics"];

const rounded = (value: number) => formatNumber(Number(value.toPrecision(3)));
const milliseconds = (value: number) => `${rounded(value)} ms`;
const perSecond = (value: number) => `${rounded(value)}/s`;

function slowestLink({ peers }: Figures): number | undefined {
  return peers.length > 0
    ? Math.max(...peers.map(({ p99Ms }) => p99Ms))
    : undefined;
}

interface Measure {
  title: string;
  read: (figures: Figures) => number | undefined;
  format: (value: number) => string;
}

const MEASURES: Measure[] = [
  {
    title: "Writes",
    read: (figures) => figures.writesPerSecond,
    format: perSecond,
  },
  {
    title: "Reads",
    read: (figures) => figures.readsPerSecond,
    format: perSecond,
  },
  {
    title: "Latency of fsync, p99",
    read: (figures) => figures.fsync?.p99Ms,
    format: milliseconds,
  },
  {
    title: "Latency of commits, p99",
    read: (figures) => figures.commit?.p99Ms,
    format: milliseconds,
  },
  { title: "Slowest round trip, p99", read: slowestLink, format: milliseconds },
  {
    title: "Leader changes since the start",
    read: (figures) => figures.leaderChanges,
    format: formatNumber,
  },
  {
    title: "Memory",
    read: (figures) => figures.memoryBytes,
    format: formatBytes,
  },
];

/** A line for each member of the latest reading. */
function linesOf(readings: Reading[], read: Measure["read"]): Line[] {
  const names = readings.at(-1)?.members.map(({ name }) => name) ?? [];
  return names.map((name) => ({
    // Members differ only in the number at the end.
    name: `Member ${name.split("-").at(-1)}`,
    points: readings.map(({ at, members }) => {
      const figures = members.find((member) => member.name === name);
      return { at, value: figures && read(figures) };
    }),
  }));
}

function Findings({
  cluster,
  findings,
}: {
  cluster: Cluster;
  findings: Schemas["Finding"][];
}) {
  const unsaid = useUnsaid();
  return (
    <Panel title="Findings" flush>
      {findings.length === 0 && (
        <div className="row" data-tone="good">
          <CircleCheck size={18} aria-hidden />
          Every member answers, and none is slow or nearly full.
        </div>
      )}
      <ul className="rows">
        {findings.map(({ reason, message, member }, index) => (
          <li key={index} className="row" data-tone="warning">
            <ToneIcon tone="warning" />
            <div className="row-main">
              <div className="name">{splitWords(reason)}</div>
              {unsaid(message)}
              <Remedies resource={cluster} reason={reason} member={member} />
            </div>
          </li>
        ))}
      </ul>
    </Panel>
  );
}

export default function Diagnostics({ cluster }: { cluster: Cluster }) {
  const {
    data: readings = [],
    error,
    refetch,
    isEnabled,
  } = useReadings(cluster);
  const latest = readings.at(-1);
  if (!isEnabled) {
    return (
      <div className="panel">
        <Empty icon={Activity} title="No members to ask yet" />
      </div>
    );
  }
  const trouble = (
    <div className="panel">
      <LoadingOrFailure error={error} retry={refetch} />
    </div>
  );
  if (!latest) return trouble;

  const quota = latest.members.find(({ quotaBytes }) => quotaBytes)?.quotaBytes;
  const charts = MEASURES.map((measure) => ({
    ...measure,
    lines: linesOf(readings, measure.read),
  }));
  const hasValues = ({ lines }: { lines: Line[] }) =>
    lines.some(({ points }) => points.some(({ value }) => value !== undefined));

  return (
    <>
      {error ? (
        trouble
      ) : (
        <Findings cluster={cluster} findings={latest.findings} />
      )}
      <div className="charts">
        <Chart
          title="Database against its quota"
          lines={linesOf(readings, (figures) => figures.dbSize)}
          format={formatBytes}
          limit={quota ? { label: "Quota", value: quota } : undefined}
        />
        {charts.filter(hasValues).map(({ title, lines, format }) => (
          <Chart key={title} title={title} lines={lines} format={format} />
        ))}
      </div>
      <div className="muted small">
        The members are asked every few seconds while this is open. Rates and
        latencies cover up to the last half minute; a latency with no
        measurement in that time covers all since the member started.
      </div>
    </>
  );
}
