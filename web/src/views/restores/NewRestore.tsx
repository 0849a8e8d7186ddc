import { Archive } from "lucide-react";
import { useParams, useSearchParams } from "react-router";
import type { Restore } from "../../api/types";
import { useCaller } from "../../auth/caller";
import { useEditableNamespaces } from "../../forms/NamespaceInput";
import { isRestorable, isSchedule } from "../../lib/backups";
import { formatDateTime } from "../../lib/format";
import { pathOf, phaseOf, resourcePath } from "../../lib/resources";
import { useCache } from "../../live/FeedProvider";
import { PageHeader } from "../../ui/layout";
import { LinkButton } from "../../ui/links";
import { NamespacePicker, useChosenNamespace } from "../../ui/NamespacePicker";
import { Empty } from "../../ui/states";
import { MissingResource, NotAnEditor } from "../errorPages";
import { OtherSources } from "../recovery/OtherSources";
import { RestoreForm } from "./RestoreForm";
import { type Source, sourceOf } from "./source";

const BACK = { to: "/backups", label: "Backups" };

/** Its URL names the source, as `RestoreQuery` describes. With none, it offers some. */
export default function NewRestore() {
  const { namespace = "" } = useParams();
  const [query] = useSearchParams();
  const source = sourceOf(namespace, Object.fromEntries(query), useCache());
  const { mayEdit, editsSomewhere } = useCaller();

  if (!(namespace ? mayEdit(namespace) : editsSomewhere))
    return <NotAnEditor namespace={namespace} />;
  if (!namespace || !source) return <ChooseSource />;
  if (source.type === "backup" && !source.backup) {
    return (
      <MissingResource
        target={{
          kind: "EtcdBackup",
          namespace,
          name: source.query.backup ?? "",
        }}
      />
    );
  }

  const { cluster, undone, clusterName } = source;
  const back = cluster
    ? { to: `${resourcePath(cluster)}/recovery`, label: clusterName }
    : BACK;
  const title = undone
    ? `Undo ${undone.metadata.name}`
    : `Restore ${clusterName}`;

  return (
    <>
      <PageHeader
        title={title.trim()}
        subtitle={undone && describeUndo(undone)}
        back={back}
      />
      {holdsData(source) ? (
        <RestoreForm key={`${namespace} ${query}`} source={source} />
      ) : (
        <NoData source={source} />
      )}
    </>
  );
}

function describeUndo({ spec, status }: Restore): string {
  const { startTime = "", completionTime } = status ?? {};
  const end = completionTime ? formatDateTime(completionTime) : "now";
  const when = startTime
    ? `, between ${formatDateTime(startTime)} and ${end}`
    : "";
  return `This takes ${spec.clusterName} back to the last write before that restore switched${when}.`;
}

function holdsData({ backup, snapshot, query }: Source): boolean {
  if (!backup || (isSchedule(backup) && query.to)) return true;
  return snapshot !== undefined && isRestorable(snapshot);
}

function NoData({
  source: { backup, namespace, clusterName },
}: {
  source: Source;
}) {
  const hasFailed = backup && phaseOf(backup) === "Failed";
  const others = pathOf(["backups"], {
    cluster: `${namespace}/${clusterName}`,
  });
  return (
    <div className="panel">
      <Empty
        icon={Archive}
        title={`${backup?.metadata.name} cannot be restored`}
        action={<LinkButton to={others}>Choose another backup</LinkButton>}
      >
        {hasFailed
          ? "The backup failed, so it holds no data."
          : "It has no finished snapshot yet."}
      </Empty>
    </div>
  );
}

function ChooseSource() {
  const namespaces = useEditableNamespaces();
  const namespace = useChosenNamespace(namespaces);
  return (
    <>
      <PageHeader
        title="Restore"
        back={BACK}
        actions={<NamespacePicker names={namespaces} />}
      />
      {namespace ? (
        <OtherSources namespace={namespace} />
      ) : (
        <div className="panel">
          <Empty icon={Archive} title="Name the namespace to restore in" />
        </div>
      )}
    </>
  );
}
