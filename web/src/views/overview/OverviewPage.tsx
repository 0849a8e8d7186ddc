import { CircleCheck, Coffee, Database } from "lucide-react";
import { useMemo } from "react";
import { Link } from "react-router";
import { useCaller } from "../../auth/caller";
import { isRestorable, isSchedule, takenAt } from "../../lib/backups";
import { useNow } from "../../lib/clock";
import { bytes, count, number, sentence } from "../../lib/format";
import {
  isUnfinished,
  newestFirst,
  nounOf,
  targetOf,
} from "../../lib/resources";
import { useWorld } from "../../live/FeedProvider";
import { PageHeader, Panel, Stat } from "../../ui/layout";
import { usePaged } from "../../ui/paging";
import { Empty } from "../../ui/states";
import { standingOf } from "../../ui/status";
import { ToneIcon } from "../../ui/tones";
import { TargetLink, Time } from "../../ui/values";
import { Events, OperationRows } from "../activity/lists";
import { CreateClusterButton } from "../clusters/ClustersPage";
import { concernsOf } from "./attention";

export function OverviewPage() {
  const everything = (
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
      <Panel title="Latest events" actions={everything} flush>
        <Events filter={{}} most={6} />
      </Panel>
    </>
  );
}

function Attention() {
  const [world, now] = [useWorld(), useNow()];
  const concerns = useMemo(() => concernsOf(world, now), [world, now]);
  const { shown, pager } = usePaged(concerns, 10);
  const nothing =
    world.clusters.size + world.bindings.size > 0 ? (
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
      {concerns.length === 0 && nothing}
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
              <div>{sentence(detail)}</div>
            </div>
          </li>
        ))}
      </ul>
      {pager}
    </Panel>
  );
}

function Running() {
  const running = [...useWorld().operations.values()]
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
  const world = useWorld();
  const { isTenant } = useCaller();
  const [clusters, bindings, backups] = [
    [...world.clusters.values()],
    [...world.bindings.values()],
    [...world.backups.values()],
  ];
  const good = backups.filter(isRestorable).sort(newestFirst(takenAt));
  const stored = good.reduce(
    (sum, backup) => sum + (backup.status?.backupSize ?? 0),
    0,
  );
  const nodes = bindings.reduce(
    (sum, binding) => sum + (binding.status?.nodeCount ?? 0),
    0,
  );
  const healthy = clusters.filter(
    (cluster) => standingOf(cluster)[0] === "good",
  );
  const schedules = backups.filter(
    (backup) => isSchedule(backup) && !backup.spec.suspend,
  );
  return (
    <div className="stats">
      <Stat
        to="/clusters"
        label="etcd clusters"
        value={number(clusters.length)}
        detail={`${number(healthy.length)} running`}
      />
      <Stat
        to="/backups"
        label="Backups"
        value={number(good.length)}
        detail={`${bytes(stored)} stored`}
      />
      <Stat
        to="/backups"
        label="Last backup"
        value={good[0] ? <Time at={takenAt(good[0])} /> : "None"}
        detail={count(schedules.length, "active schedule")}
      />
      <Stat
        to="/bindings"
        label="Bindings"
        value={number(bindings.length)}
        detail={!isTenant && count(nodes, "mirrored node")}
      />
    </div>
  );
}
