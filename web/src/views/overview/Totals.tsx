import { useUsableBindings } from "../../api/queries";
import type { Resource } from "../../api/types";
import { useCaller } from "../../auth/caller";
import { needsAttention, statusOf } from "../../findings/status";
import { isRestorable, isSchedule, takenAt } from "../../lib/backups";
import { useNow } from "../../lib/clock";
import { formatBytes, formatNumber } from "../../lib/format";
import { useCache } from "../../live/FeedProvider";
import { Stat } from "../../ui/layout";
import { Time } from "../../ui/values";

interface CountProps {
  label: string;
  to: string;
  resources: Resource[];
}

function Count({ label, to, resources }: CountProps) {
  const now = useNow();
  const troubled = resources.filter((resource) =>
    needsAttention(statusOf(resource, now)),
  ).length;
  const verb = troubled > 1 ? "need" : "needs";
  const detail = `${troubled > 0 ? formatNumber(troubled) : "none"} ${verb} attention`;
  return (
    <Stat
      to={to}
      label={label}
      value={formatNumber(resources.length)}
      detail={resources.length > 0 && detail}
    />
  );
}

/** A tenant is told only the names, so they are not in the cache. */
function UsableBindings() {
  const { data } = useUsableBindings();
  const value = data ? formatNumber(data.length) : "—";
  return (
    <Stat
      to="/bindings"
      label="Bindings"
      value={value}
      detail="that you may use"
    />
  );
}

export function Totals() {
  const cache = useCache();
  const { isTenant } = useCaller();
  const backups = [...cache.backups.values()];

  let storedBytes = 0;
  let newest: string | undefined;
  const restorable = backups.filter(isRestorable);
  for (const backup of restorable) {
    storedBytes += backup.status?.backupSize ?? 0;
    const taken = takenAt(backup);
    if (!newest || Date.parse(taken) > Date.parse(newest)) newest = taken;
  }

  return (
    <div className="stats">
      <Count
        to="/clusters"
        label="etcd clusters"
        resources={[...cache.clusters.values()]}
      />
      <Count
        to="/backups"
        label="Schedules"
        resources={backups.filter(isSchedule)}
      />
      <Stat
        to="/backups"
        label="Last backup"
        value={newest ? <Time at={newest} /> : "None"}
        detail={
          newest &&
          `${formatNumber(restorable.length)} stored, in ${formatBytes(storedBytes)}`
        }
      />
      {isTenant ? (
        <UsableBindings />
      ) : (
        <Count
          to="/bindings"
          label="Bindings"
          resources={[...cache.bindings.values()]}
        />
      )}
    </div>
  );
}
