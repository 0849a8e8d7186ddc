import { useCaller } from "../../auth/caller";
import { clusterKeyOf } from "../../lib/backups";
import { compareText } from "../../lib/resources";
import { useUrlState } from "../../lib/urlState";
import { useCache } from "../../live/FeedProvider";
import { FilterSelect } from "../../ui/filters";
import { PageHeader } from "../../ui/layout";
import { LinkButton } from "../../ui/links";
import { TimeTravel } from "../recovery/TimeTravel";
import { BackupPanels } from "./BackupPanels";

export default function BackupsPage() {
  const { clusters, backups } = useCache();
  const { editsSomewhere } = useCaller();
  const [chosen] = useUrlState("cluster");
  // Backups outlive their cluster, and are then needed most.
  const keys = new Set([
    ...clusters.keys(),
    ...[...backups.values()].map(clusterKeyOf),
  ]);
  const options = [...keys].sort(compareText).map((key) => ({
    value: key,
    label: clusters.has(key) ? key : `${key} (deleted)`,
  }));

  const actions = (
    <>
      {options.length > 0 && (
        <FilterSelect name="cluster" none="Every cluster" options={options} />
      )}
      {editsSomewhere && (
        <LinkButton to="/new/restore">Restore from elsewhere</LinkButton>
      )}
    </>
  );

  return (
    <>
      <PageHeader title="Backups" actions={actions} />
      {chosen && <TimeTravel key={`past ${chosen}`} clusterKey={chosen} />}
      <BackupPanels key={chosen} clusterKey={chosen} />
    </>
  );
}
