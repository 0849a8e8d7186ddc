import { Button } from "@mantine/core";
import { Link, useParams } from "react-router";
import type { Restore } from "../../api/types";
import { deleteRestore } from "../../api/writes";
import { useCaller } from "../../auth/caller";
import { Confirm, useDialog } from "../../forms/dialogs";
import { clusterKeyOf } from "../../lib/backups";
import { span } from "../../lib/format";
import { keyOf, phaseOf, viewOf } from "../../lib/resources";
import { useWorld } from "../../live/FeedProvider";
import { Facts, Panel } from "../../ui/layout";
import { Conditions } from "../../ui/status";
import { Mono, TargetLink, Time } from "../../ui/values";
import { Missing } from "../dead-ends";
import { ResourcePage } from "../ResourcePage";

export function RestorePage() {
  const { namespace, name = "" } = useParams();
  const restore = useWorld().restores.get(keyOf({ namespace, name }));
  if (!restore)
    return <Missing target={{ kind: "EtcdRestore", namespace, name }} />;
  const { spec, status = {} } = restore;
  const { startTime, completionTime, source, undoClaim } = status;
  const backupName = source?.backupName ?? spec.backupName;
  const summary = (
    <div className="columns">
      <Conditions resource={restore} />
      <Panel title="Details">
        <Facts
          facts={{
            Cluster: (
              <TargetLink
                short
                target={{
                  kind: "EtcdCluster",
                  namespace,
                  name: spec.clusterName,
                }}
              />
            ),
            "From backup": backupName && (
              <TargetLink
                short
                target={{ kind: "EtcdBackup", namespace, name: backupName }}
              />
            ),
            "From claim": spec.claimName && <Mono>{spec.claimName}</Mono>,
            "From object": spec.location && <Mono>{spec.location.object}</Mono>,
            Started: startTime && <Time at={startTime} exact />,
            Took:
              startTime &&
              completionTime &&
              span(Date.parse(completionTime) - Date.parse(startTime)),
            "Earlier data": undoClaim && <Mono>{undoClaim}</Mono>,
          }}
        />
      </Panel>
    </div>
  );
  return (
    <ResourcePage
      key={restore.metadata.id}
      resource={restore}
      back={{ to: "/backups", label: "Backups" }}
      subtitle={`Restore ${spec.restoreType === "New" ? "as the new cluster" : "that replaces the data of"} ${clusterKeyOf(restore)}`}
      actions={<Actions restore={restore} />}
      tabs={{ Summary: summary }}
    />
  );
}

function Actions({ restore }: { restore: Restore }) {
  const { mayEdit, mayChange } = useCaller();
  const { open, dialog } = useDialog();
  const cluster = useWorld().clusters.get(clusterKeyOf(restore));
  const { namespace, name } = restore.metadata;
  const claim = restore.status?.undoClaim;
  const finished = ["Completed", "Failed"].includes(phaseOf(restore));
  const label = finished ? "Delete record" : "Cancel restore";
  const remove = (
    <Confirm
      title={`${finished ? "Delete" : "Cancel"} ${name}?`}
      submitLabel={label}
      danger
      request={() => deleteRestore(restore)}
    >
      <div>
        {finished
          ? "Only the record of this restore is lost. The cluster stays as it is."
          : "A restore can be cancelled until it switches to the restored data."}
      </div>
    </Confirm>
  );
  return (
    <>
      {cluster && (
        <Button component={Link} to={viewOf(cluster)}>
          Open cluster
        </Button>
      )}
      {claim &&
        finished &&
        cluster?.status?.retainedClaims?.includes(claim) &&
        mayEdit(namespace) && (
          <Button
            component={Link}
            to={`/new/restore/${namespace}?${new URLSearchParams({ claim, cluster: cluster.metadata.name })}`}
            variant="default"
          >
            Undo
          </Button>
        )}
      {mayChange(restore) && (
        <Button variant="default" onClick={() => open(remove)}>
          {label}
        </Button>
      )}
      {dialog}
    </>
  );
}
