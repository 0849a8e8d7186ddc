import { KeyRound } from "lucide-react";
import { useParams } from "react-router";
import { useSecrets } from "../../api/queries";
import type { Secret } from "../../api/types";
import { useCaller } from "../../auth/caller";
import { pathOf } from "../../lib/resources";
import { useDialog } from "../../lib/urlState";
import { useCache } from "../../live/FeedProvider";
import { DialogButton } from "../../ui/actions";
import { Facts, PageHeader, Panel } from "../../ui/layout";
import { LinkButton } from "../../ui/links";
import { Empty, LoadingOrFailure } from "../../ui/states";
import { Mono, Time } from "../../ui/values";
import { HistoryOf } from "../activity/HistoryOf";
import { DeleteDialog, ReplaceDialog } from "./dialogs";
import { UsedBy } from "./UsedBy";
import { usesIn } from "./uses";

export default function SecretPage() {
  const { namespace = "", name = "" } = useParams();
  const { data, error, refetch } = useSecrets(namespace);
  const mayChange = useCaller().mayChange;
  const secret = data?.find(({ metadata }) => metadata.name === name);
  const actions = secret && mayChange(secret) && (
    <>
      <DialogButton dialog="replace">Replace values</DialogButton>
      <DialogButton dialog="delete">Delete</DialogButton>
    </>
  );

  return (
    <>
      <PageHeader
        title={name}
        subtitle={`Secret in ${namespace}`}
        back={{ to: pathOf(["secrets"], { namespace }), label: "Secrets" }}
        actions={actions}
      />
      {!data && <LoadingOrFailure error={error} retry={refetch} />}
      {data && !secret && <Unknown namespace={namespace} name={name} />}
      {secret && <Known key={secret.metadata.id} secret={secret} />}
    </>
  );
}

/** A remedy leads here for any Secret that a spec names. */
function Unknown({ namespace, name }: { namespace: string; name: string }) {
  const create = useCaller().mayEdit(namespace) && (
    <LinkButton to={pathOf(["new", "secret"], { namespace, name })}>
      Create it
    </LinkButton>
  );
  return (
    <div className="panel">
      <Empty
        icon={KeyRound}
        title="The API has no Secret of this name"
        action={create}
      >
        It does not exist, or it was made with kubectl and can be changed only
        there, with <code>kubectl edit secret</code>.
      </Empty>
    </div>
  );
}

function Known({ secret }: { secret: Secret }) {
  const { namespace, name, creationTimestamp } = secret.metadata;
  const usedBy = usesIn(useCache(), namespace).get(name) ?? [];
  const dialog = useDialog().name;
  const mayChange = useCaller().mayChange(secret);

  return (
    <>
      <Panel title="Details">
        <Facts
          facts={{
            Keys: <Mono>{secret.keys.join(", ")}</Mono>,
            "Used by": <UsedBy resources={usedBy} />,
            Created: <Time at={creationTimestamp} />,
          }}
        />
      </Panel>
      <HistoryOf resource={secret} />
      {mayChange && dialog === "replace" && (
        <ReplaceDialog secret={secret} usedBy={usedBy} />
      )}
      {mayChange && dialog === "delete" && (
        <DeleteDialog secret={secret} usedBy={usedBy} />
      )}
    </>
  );
}
