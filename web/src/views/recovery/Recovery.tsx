import type { Cluster } from "../../api/types";
import { useCaller } from "../../auth/caller";
import { keyOf } from "../../lib/resources";
import { KeptVolumes } from "./KeptVolumes";
import { OtherSources } from "./OtherSources";
import { TimeTravel } from "./TimeTravel";

/** A cluster's tab with every way back to earlier data. */
export default function Recovery({ cluster }: { cluster: Cluster }) {
  const { namespace = "", name } = cluster.metadata;
  const mayRestore = useCaller().mayEdit(namespace);
  return (
    <>
      <TimeTravel clusterKey={keyOf(cluster.metadata)} />
      <KeptVolumes cluster={cluster} />
      {mayRestore && <OtherSources namespace={namespace} clusterName={name} />}
    </>
  );
}
