import { NativeSelect } from "@mantine/core";
import { clusterKeyOf } from "../../lib/backups";
import { useUrlState } from "../../lib/urlState";
import { useCache } from "../../live/FeedProvider";
import { PageHeader } from "../../ui/layout";
import { BackupPanels } from "./BackupPanels";

export function BackupsPage() {
  const { clusters, backups } = useCache();
  const [chosen, choose] = useUrlState("cluster");
  // Backups outlive their cluster, and are then needed most.
  const backedUpKeys = [...backups.values()].map(clusterKeyOf);
  const uniqueKeys = new Set([...clusters.keys(), ...backedUpKeys, chosen]);
  const keys = [...uniqueKeys].filter(Boolean).sort();
  const options = keys.map((key) => ({
    value: key,
    label: clusters.has(key) ? key : `${key} (deleted)`,
  }));
  const filter = keys.length > 0 && (
    <NativeSelect
      aria-label="Filter by cluster"
      data={[{ value: "", label: "Every cluster" }, ...options]}
      value={chosen}
      onChange={(event) => choose(event.currentTarget.value)}
    />
  );

  return (
    <>
      <PageHeader title="Backups" actions={filter} />
      <BackupPanels
        key={chosen}
        cluster={clusters.get(chosen)}
        wanted={(item) => !chosen || clusterKeyOf(item) === chosen}
      />
    </>
  );
}
