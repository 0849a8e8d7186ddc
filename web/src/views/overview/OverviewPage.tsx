import { CircleCheck, Coffee, Database } from "lucide-react";
import { useMemo } from "react";
import { Link } from "react-router";
import type { Operation } from "../../api/types";
import { concernsOf } from "../../findings/attention";
import { needsAttention } from "../../findings/status";
import { useNow } from "../../lib/clock";
import { isUnfinished, newestFirst } from "../../lib/resources";
import { useCache } from "../../live/FeedProvider";
import { PageHeader, Panel } from "../../ui/layout";
import { usePaged } from "../../ui/paging";
import { Empty } from "../../ui/states";
import { SaidContext } from "../../ui/status";
import { Events } from "../activity/Events";
import { OperationRows } from "../activity/Operations";
import { CreateClusterButton } from "../clusters/CreateClusterButton";
import { Concerns } from "./Concerns";
import { Totals } from "./Totals";

const PAGE_SIZE = 10;

export default function OverviewPage() {
  const cache = useCache();
  const now = useNow();
  const concerns = useMemo(() => concernsOf(cache, now), [cache, now]);
  const problems = concerns.filter(needsAttention);
  const advice = concerns.filter((concern) => !needsAttention(concern));
  const said = problems.slice(0, PAGE_SIZE).map(({ detail }) => detail);

  const allEventsLink = (
    <Link to="/activity/events" className="name small">
      All events
    </Link>
  );

  return (
    <SaidContext value={said}>
      <PageHeader title="Overview" actions={<CreateClusterButton />} />
      <Totals />
      <Panel title="Needs attention" flush>
        {problems.length === 0 && (
          <AllIsWell
            isEmpty={cache.clusters.size + cache.bindings.size === 0}
          />
        )}
        <Concerns concerns={problems} pageSize={PAGE_SIZE} />
      </Panel>
      <Running
        operations={[...cache.operations.values()].filter(isUnfinished)}
      />
      {advice.length > 0 && (
        <Panel title="Advice" flush>
          <Concerns concerns={advice} pageSize={5} />
        </Panel>
      )}
      <Panel title="Latest events" actions={allEventsLink} flush>
        <Events filter={{}} limit={6} />
      </Panel>
    </SaidContext>
  );
}

function AllIsWell({ isEmpty }: { isEmpty: boolean }) {
  if (isEmpty) {
    return (
      <Empty icon={Database} title="Nothing is here yet">
        Once there are etcd clusters or bindings, whatever is wrong with them
        shows here first.
      </Empty>
    );
  }
  return (
    <Empty icon={CircleCheck} title="Nothing needs attention">
      Lost quorum, failed bindings, stale or failed backups and full quotas
      would show here.
    </Empty>
  );
}

function Running({ operations }: { operations: Operation[] }) {
  const sorted = operations.toSorted(
    newestFirst((operation) => operation.createdAt),
  );
  const { shown, pager } = usePaged(sorted, PAGE_SIZE);

  return (
    <Panel title="Running operations" flush>
      {operations.length === 0 && (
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
