import { Stack, TextInput } from "@mantine/core";
import { History } from "lucide-react";
import { type SyntheticEvent, useMemo, useState } from "react";
import type { Backup, Restore } from "../../api/types";
import { useCaller } from "../../auth/caller";
import { clusterKeyOf } from "../../lib/backups";
import { useNow } from "../../lib/clock";
import { pastOf, pointAt, spanOf } from "../../lib/recovery";
import { pathOf } from "../../lib/resources";
import {
  DAY,
  HOUR,
  LAST_MOMENT,
  toLocalInput,
  toTimestamp,
} from "../../lib/time";
import { useUrlState } from "../../lib/urlState";
import { useCache } from "../../live/FeedProvider";
import { FilterSelect } from "../../ui/filters";
import { Panel } from "../../ui/layout";
import { LinkButton } from "../../ui/links";
import { Notice } from "../../ui/Notice";
import { Empty } from "../../ui/states";
import { Periods } from "./Periods";
import { PickedPoint } from "./PickedPoint";
import { Track } from "./Track";

const ZOOMS = [
  { value: "7d", label: "The last week", length: 7 * DAY },
  { value: "1d", label: "The last day", length: DAY },
  { value: "1h", label: "The last hour", length: HOUR },
];

function usePast(clusterKey: string) {
  const { backups, restores } = useCache();
  const tick = useNow();
  return useMemo(() => {
    const isOwn = (item: Backup | Restore) => clusterKeyOf(item) === clusterKey;
    const now = Math.max(tick, Date.now());
    const past = pastOf(
      [...backups.values()].filter(isOwn),
      [...restores.values()].filter(isOwn),
      now,
    );
    return { past, span: spanOf(past, now) };
  }, [backups, restores, clusterKey, tick]);
}

function NothingYet({ clusterKey }: { clusterKey: string }) {
  const metadata = useCache().clusters.get(clusterKey)?.metadata;
  const add = useCaller().mayEdit(metadata?.namespace) && metadata && (
    <LinkButton
      to={pathOf(["new", "schedule", metadata.namespace, metadata.name])}
    >
      Add a schedule
    </LinkButton>
  );
  return (
    <Empty icon={History} title="There is nothing to go back to" action={add}>
      A backup is one point to go back to. A schedule that records every write
      gives every second.
    </Empty>
  );
}

/** The timeline of a cluster, which may be gone, and the moment that is picked on it. */
export function TimeTravel({ clusterKey }: { clusterKey: string }) {
  const cluster = useCache().clusters.get(clusterKey);
  const { past, span } = usePast(clusterKey);
  const [zoom] = useUrlState("zoom");
  const [picked, setPicked] = useState<number>();
  const [isHalfTyped, setHalfTyped] = useState(false);
  if (!span) {
    return (
      <Panel title="Timeline" flush>
        <NothingYet clusterKey={clusterKey} />
      </Panel>
    );
  }

  const length = ZOOMS.find(({ value }) => value === zoom)?.length;
  const shown = length ? { from: span.to - length, to: span.to } : span;
  const moment = picked ?? span.to;
  // A browser tells of no change while a moment is half typed, and gives it no value.
  const noteHalfTyped = ({ currentTarget }: SyntheticEvent<HTMLInputElement>) =>
    setHalfTyped(currentTarget.validity.badInput);
  const zoomSelect = (
    <FilterSelect
      name="zoom"
      label="Time shown"
      none="All that is kept"
      options={ZOOMS}
    />
  );

  return (
    <Panel title="Timeline" actions={zoomSelect} flush>
      <Stack className="panel-body">
        <Track past={past} shown={shown} moment={moment} onPick={setPicked} />
        <TextInput
          type="datetime-local"
          step={1}
          max={LAST_MOMENT}
          maw="22rem"
          label="Go back to"
          description={
            picked === undefined
              ? "In your time zone. Empty for the newest point."
              : `That is ${toTimestamp(picked)}.`
          }
          value={picked === undefined ? "" : toLocalInput(picked)}
          onChange={(event) => {
            setPicked(Date.parse(event.currentTarget.value) || undefined);
            noteHalfTyped(event);
          }}
          onKeyUp={noteHalfTyped}
          onBlur={noteHalfTyped}
        />
        {isHalfTyped && picked === undefined ? (
          <Notice tone="warning" title="Complete the moment, or clear it" />
        ) : (
          <PickedPoint
            point={pointAt(past, moment)}
            isLatest={picked === undefined}
            cluster={cluster}
          />
        )}
      </Stack>
      <Periods past={past} cluster={cluster} />
    </Panel>
  );
}
