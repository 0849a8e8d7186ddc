import type { Restore } from "../../api/types";
import { useCaller } from "../../auth/caller";
import { clusterKeyOf } from "../../lib/backups";
import { isLastReplaced, restorePath, undoOf } from "../../lib/restores";
import { useCache } from "../../live/FeedProvider";
import { LinkButton } from "../../ui/links";

/** It is there only while going back would undo this restore and no other. */
export function UndoButton({ restore }: { restore: Restore }) {
  const { clusters, restores } = useCache();
  const { namespace, name } = restore.metadata;
  const mayEdit = useCaller().mayEdit(namespace);
  const cluster = clusters.get(clusterKeyOf(restore));
  const claim = restore.status?.undoClaim;
  if (!mayEdit || !cluster || !claim || !isLastReplaced(cluster, claim))
    return null;
  if (undoOf(restore, restores.values())) return null;

  const query = { claim, cluster: cluster.metadata.name, undo: name };
  return <LinkButton to={restorePath(namespace, query)}>Undo</LinkButton>;
}
