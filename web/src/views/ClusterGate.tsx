import type { ReactNode } from "react";
import { useParams } from "react-router";
import type { Cluster } from "../api/types";
import { useCaller } from "../auth/caller";
import { keyOf } from "../lib/resources";
import { useCache } from "../live/FeedProvider";
import { ChooseCluster } from "./ChooseCluster";
import { MissingResource, NotAnEditor } from "./errorPages";

interface Props {
  /** The title of the page that asks for the cluster. */
  title: string;
  /** The form's path below /new. */
  form: string;
  children: (cluster: Cluster) => ReactNode;
}

/**
 * Shows a form about the URL's cluster, if that exists and the caller may edit
 * it. If the URL names no cluster, it asks for one.
 */
export function ClusterGate({ title, form, children }: Props) {
  const { namespace, name } = useParams();
  const { clusters } = useCache();
  const { mayEdit, editsSomewhere } = useCaller();
  if (!name && editsSomewhere) {
    return <ChooseCluster title={title} form={form} />;
  }
  if (!name || !mayEdit(namespace)) {
    return <NotAnEditor namespace={namespace} />;
  }

  const cluster = clusters.get(keyOf({ namespace, name }));
  if (!cluster) {
    return (
      <MissingResource target={{ kind: "EtcdCluster", namespace, name }} />
    );
  }
  return children(cluster);
}
