import { CalendarClock } from "lucide-react";
import type { Backup } from "../../api/types";
import { formatDateTime, formatInZone } from "../../lib/format";
import { Panel } from "../../ui/layout";
import { Empty } from "../../ui/states";
import { Time } from "../../ui/values";

function RunTime({ run, zone }: { run: string; zone: string }) {
  const ownZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const inZone = formatInZone(run, zone);
  if (!inZone || inZone === formatInZone(run, ownZone))
    return formatDateTime(run);
  return (
    <>
      {inZone} in {zone}
      <div className="muted small">{formatDateTime(run)} for you</div>
    </>
  );
}

export function NextRuns({ schedule: { spec, status } }: { schedule: Backup }) {
  const upcoming = spec.suspend ? [] : (status?.upcomingRuns ?? []);
  return (
    <Panel title="Next runs" flush>
      {upcoming.length === 0 && (
        <Empty
          icon={CalendarClock}
          title={
            spec.suspend ? "None while it is suspended" : "None is planned yet"
          }
        />
      )}
      <ol className="rows">
        {upcoming.map((run) => (
          <li key={run} className="row" data-tone="neutral">
            <CalendarClock size={18} aria-hidden />
            <div className="row-main">
              <RunTime run={run} zone={spec.timeZone ?? "UTC"} />
            </div>
            <div className="row-aside">
              <Time at={run} />
            </div>
          </li>
        ))}
      </ol>
    </Panel>
  );
}
