import { useParams } from "react-router";
import type { Restore } from "../../api/types";
import { useCaller } from "../../auth/caller";
import { clusterKeyOf, objectUrlOf } from "../../lib/backups";
import { formatDateTime, formatNumber, formatSpan } from "../../lib/format";
import { keyOf, resourcePath, targetOf } from "../../lib/resources";
import { canBeCancelled, hasSwitched, undoOf } from "../../lib/restores";
import { useCache } from "../../live/FeedProvider";
import { DialogButton } from "../../ui/actions";
import { Conditions } from "../../ui/Conditions";
import { Facts, Panel } from "../../ui/layout";
import { LinkButton } from "../../ui/links";
import { Notice } from "../../ui/Notice";
import { Mono, TargetLink, Time } from "../../ui/values";
import { MissingResource } from "../errorPages";
import { ResourcePage } from "../ResourcePage";
import { CancelDialog, DeleteDialog } from "./dialogs";
import { resultFactsOf } from "./result";
import { UndoButton } from "./UndoButton";

const EFFECTS = {
  New: "as the new cluster",
  Replace: "that replaces the data of",
  Merge: "that puts keys back into",
};

type Props = { restore: Restore };

export default function RestorePage() {
  const { namespace, name = "" } = useParams();
  const restore = useCache().restores.get(keyOf({ namespace, name }));
  if (!restore)
    return (
      <MissingResource target={{ kind: "EtcdRestore", namespace, name }} />
    );

  const what = restore.spec.dryRun ? "Preview of a restore" : "Restore";
  return (
    <ResourcePage
      key={restore.metadata.id}
      resource={restore}
      back={{ to: "/backups", label: "Backups" }}
      subtitle={`${what} ${EFFECTS[restore.spec.restoreType]} ${clusterKeyOf(restore)}`}
      actions={<Actions restore={restore} />}
      notices={<Afterwards restore={restore} />}
      tabs={{ Summary: <Summary restore={restore} /> }}
      dialogs={{
        cancel: <CancelDialog restore={restore} />,
        delete: <DeleteDialog restore={restore} />,
      }}
    />
  );
}

function Actions({ restore }: Props) {
  const mayChange = useCaller().mayChange(restore);
  const cluster = useCache().clusters.get(clusterKeyOf(restore));
  return (
    <>
      {cluster && (
        <LinkButton variant="filled" to={resourcePath(cluster)}>
          Open cluster
        </LinkButton>
      )}
      <UndoButton restore={restore} />
      {mayChange && canBeCancelled(restore) && (
        <DialogButton dialog="cancel">Cancel restore</DialogButton>
      )}
      {mayChange && !canBeCancelled(restore) && (
        <DialogButton dialog="delete">Delete record</DialogButton>
      )}
    </>
  );
}

/** Tells of an undo, or of a cancel that came too late. */
function Afterwards({ restore }: Props) {
  const undo = undoOf(restore, useCache().restores.values());
  if (undo) {
    return (
      <Notice tone="neutral">
        {hasSwitched(undo) ? "It was undone" : "It is being undone"} by{" "}
        <TargetLink short target={targetOf(undo)} />.
      </Notice>
    );
  }
  if (!restore.status?.requests?.cancel?.error) return null;
  return (
    <Notice
      tone="warning"
      title="Too late to cancel"
      action={<UndoButton restore={restore} />}
      urgent
    >
      {hasSwitched(restore)
        ? "The restore had already switched to the restored data."
        : "The restore had already completed."}
    </Notice>
  );
}

function describeTarget({ spec: { target } }: Restore): string | undefined {
  if (target?.time) return formatDateTime(target.time);
  if (target?.revision) return `Revision ${formatNumber(target.revision)}`;
  return target?.latest ? "The last recorded write" : undefined;
}

function Summary({ restore }: Props) {
  const { metadata, spec, status = {} } = restore;
  const { startTime, undoClaim } = status;
  const backupName = status.source?.backupName ?? spec.backupName;
  const link = (kind: string, name: string) => (
    <TargetLink short target={{ kind, namespace: metadata.namespace, name }} />
  );

  return (
    <div className="columns">
      <Conditions resource={restore} />
      <Panel title="Details">
        <Facts
          facts={{
            Cluster: link("EtcdCluster", spec.clusterName),
            "From backup": backupName && link("EtcdBackup", backupName),
            "From volume": spec.claimName && <Mono>{spec.claimName}</Mono>,
            "From object": spec.location && (
              <Mono>{objectUrlOf(spec.location)}</Mono>
            ),
            "Asked to go to": describeTarget(restore),
            Prefixes: spec.prefixes && <Mono>{spec.prefixes.join(", ")}</Mono>,
            ...resultFactsOf(restore),
            Started: startTime && <Time at={startTime} exact />,
            Took: formatSpan(startTime, status.completionTime),
            "Earlier data": undoClaim && <Mono>{undoClaim}</Mono>,
          }}
        />
      </Panel>
    </div>
  );
}
