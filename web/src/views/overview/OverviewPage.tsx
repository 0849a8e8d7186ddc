import { CircleCheck, Coffee, Database } from "lucide-react";
import { useMemo } from "react";
import { Link } from "react-router";
import { useCaller } from "../../auth/caller";
import { isRestorable, isSchedule, takenAt } from "../../lib/backups";
import { useNow } from "../../lib/clock";
import {
  formatBytes,
  formatCount,
  formatNumber,
  toSentence,
} from "../../lib/format";
import {
  isUnfinished,
  newestFirst,
  nounOf,
  targetOf,
} from "../../lib/resources";
import { useCache } from "../../live/FeedProvider";
import { PageHeader, Panel, Stat } from "../../ui/layout";
import { usePaged } from "../../ui/paging";
import { Empty } from "../../ui/states";
import { displayStatusOf } from "../../ui/status";
import { ToneIcon } from "../../ui/tones";
import { TargetLink, Time } from "../../ui/values";
import { Events, OperationRows } from "../activity/lists";
import { CreateClusterButton } from "../clusters/CreateClusterButton";
import { concernsOf } from "./attention";

export function OverviewPage() {
  const allEventsLink = (
    <Link to="/activity/events" className="name small">
      All events
    </Link>
  );

  return (
    <>
      <PageHeader title="Overview" actions={<CreateClusterButton />} />
      <Attention />
      <Running />
      <Totals />
      <Panel title="Latest events" actions={allEventsLink} flush>
        <Events filter={{}} limit={6} />
      </Panel>
    </>
  );
}

function Attention() {
  const cache = useCache();
  const now = useNow();
  const concerns = useMemo(() => concernsOf(cache, now), [cache, now]);
  const { shown, pager } = usePaged(concerns, 10);
  const emptyState =
    cache.clusters.size + cache.bindings.size > 0 ? (
      <Empty icon={CircleCheck} title="Nothing needs attention">
        Lost quorum, failed bindings, stale or failed backups and full quotas
        would show here.
      </Empty>
    ) : (
      <Empty icon={Database} title="Nothing is here yet">
        Once there are etcd clusters or bindings, whatever is wrong with them
        shows here first.
      </Empty>
    );

  return (
    <Panel title="Needs attention" flush>
      {concerns.length === 0 && emptyState}
      <ul className="rows">
        {shown.map(({ resource, tone, title, detail }) => (
          <li
            key={resource.metadata.id + title}
            className="row"
            data-tone={tone}
          >
            <ToneIcon tone={tone} />
            <div className="row-main">
              <span className="name toned">{title}</span>{" "}
              <span className="muted">
                · {nounOf(resource.kind)}{" "}
                <TargetLink target={targetOf(resource)} />
              </span>
              <div>{toSentence(detail)}</div>
            </div>
          </li>
        ))}
      </ul>
      {pager}
    </Panel>
  );
}

function Running() {
  const { operations } = useCache();
  const running = [...operations.values()]
    .filter(isUnfinished)
    .sort(newestFirst((operation) => operation.createdAt));
  const { shown, pager } = usePaged(running, 10);

  return (
    <Panel title="Running operations" flush>
      {running.length === 0 && (
        <div className="row muted" data-tone="neutral">
          <Coffee size={18} aria-hidden />
          Nothing is running.
        </div>
      )}
      <OperationRows operations={shown} />
      {pager}
    </Panel>
  );
}

function Totals() {
  const cache = useCache();
  const { isTenant } = useCaller();
  const clusters = [...cache.clusters.values()];
  const bindings = [...cache.bindings.values()];
  const backups = [...cache.backups.values()];

  const restorable = backups.filter(isRestorable).sort(newestFirst(takenAt));
  const storedBytes = restorable.reduce(
    (sum, backup) => sum + (backup.status?.backupSize ?? 0),
    0,
  );
  const nodes = bindings.reduce(
    (sum, binding) => sum + (binding.status?.nodeCount ?? 0),
    0,
  );
  const healthy = clusters.filter(
    (cluster) => displayStatusOf(cluster).tone === "good",
  );
  const schedules = backups.filter(
    (backup) => isSchedule(backup) && !backup.spec.suspend,
  );

  return (
    <div className="stats">
      <Stat
        to="/clusters"
        label="etcd clusters"
        value={formatNumber(clusters.length)}
        detail={`${formatNumber(healthy.length)} running`}
      />
      <Stat
        to="/backups"
        label="Backups"
        value={formatNumber(restorable.length)}
        detail={`${formatBytes(storedBytes)} stored`}
      />
      <Stat
        to="/backups"
        label="Last backup"
        value={restorable[0] ? <Time at={takenAt(restorable[0])} /> : "None"}
        detail={formatCount(schedules.length, "active schedule")}
      />
      <Stat
        to="/bindings"
        label="Bindings"
        value={formatNumber(bindings.length)}
        detail={!isTenant && formatCount(nodes, "mirrored node")}
      />
    </div>
  );
}
