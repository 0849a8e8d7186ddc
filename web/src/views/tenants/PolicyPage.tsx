import { useParams } from "react-router";
import type { Policy } from "../../api/types";
import { remove } from "../../api/writes";
import { useCaller } from "../../auth/caller";
import { describeSetting, labelOf } from "../../fields/names";
import { ConfirmDialog, EditDialog } from "../../forms/dialogs";
import { useForm } from "../../forms/useForm";
import { differences } from "../../lib/documents";
import { useCache } from "../../live/FeedProvider";
import { DialogButton } from "../../ui/actions";
import { Conditions } from "../../ui/Conditions";
import { Facts, Panel } from "../../ui/layout";
import { Notice } from "../../ui/Notice";
import { MissingResource, NotAllowed } from "../errorPages";
import { ResourcePage } from "../ResourcePage";
import { draftOf, PolicyFields, specOf } from "./PolicyFields";
import { ruleFactsOf } from "./ruleFacts";

type Props = { policy: Policy };

export default function PolicyPage() {
  const { name = "" } = useParams();
  const { isTenant, mayChange } = useCaller();
  const policy = useCache().policies.get(name);
  if (isTenant) return <NotAllowed needs="the role admin or viewer" />;
  if (!policy)
    return <MissingResource target={{ kind: "TenantPolicy", name }} />;

  const actions = mayChange(policy) && (
    <>
      <DialogButton dialog="edit">Edit</DialogButton>
      <DialogButton dialog="delete">Delete</DialogButton>
    </>
  );

  return (
    <ResourcePage
      key={policy.metadata.id}
      resource={policy}
      back={{ to: "/tenants", label: "Tenants" }}
      subtitle={`Policy for ${policy.spec.namespaces.join(", ")}`}
      actions={actions}
      tabs={{ Summary: <Summary policy={policy} /> }}
      dialogs={{
        edit: <EditPolicy policy={policy} />,
        delete: <DeleteDialog policy={policy} />,
      }}
    />
  );
}

function Summary({ policy }: Props) {
  const { kind, spec, status } = policy;
  const limits = Object.entries(spec.limits ?? {}).map(([name, limit]) => [
    labelOf(kind, `/spec/limits/${name}`),
    limit,
  ]);
  const defaults = differences({}, spec.clusterDefaults ?? {}, "/spec").map(
    (setting) => (
      <div key={setting.pointer}>{describeSetting("EtcdCluster", setting)}</div>
    ),
  );

  return (
    <div className="columns">
      <Panel title="Limits of each namespace">
        {limits.length > 0 ? (
          <Facts facts={Object.fromEntries(limits)} />
        ) : (
          "It sets none."
        )}
      </Panel>
      <Panel title="Rules">
        <Facts
          facts={{
            ...ruleFactsOf(spec),
            Defaults: defaults.length > 0 && defaults,
            "Clusters that it holds for": status?.clusterCount ?? 0,
            "Its schedules": status?.scheduleCount ?? 0,
          }}
        />
      </Panel>
      <Conditions resource={policy} />
    </div>
  );
}

function EditPolicy({ policy }: Props) {
  const form = useForm(draftOf(policy.spec));
  const spec = specOf(form.draft);
  const { backup } = policy.spec;
  const changesRetention =
    backup &&
    differences(backup.retentionPolicy, spec.backup?.retentionPolicy).length >
      0;

  return (
    <EditDialog
      title={`Edit ${policy.metadata.name}`}
      form={form}
      subject={policy}
      spec={spec}
    >
      <PolicyFields form={form} />
      {backup && !spec.backup && (
        <Notice tone="warning">
          Its schedules are deleted. Their runs stay, and no longer expire.
        </Notice>
      )}
      {changesRetention && spec.backup && (
        <Notice tone="warning">
          Runs beyond these limits are deleted at once, with their snapshots,
          for every tenant.
        </Notice>
      )}
      <div>
        Only later orders are judged by it, so nothing that runs is stopped.
      </div>
    </EditDialog>
  );
}

function DeleteDialog({ policy }: Props) {
  const { name } = policy.metadata;
  return (
    <ConfirmDialog
      title={`Delete ${name}?`}
      submitLabel="Delete policy"
      danger
      confirm={{ noun: "policy", name }}
      write={remove(policy)}
    >
      <Notice tone="warning" title="Its limits are lifted">
        {policy.spec.backup &&
          "Its schedules are deleted too. Their runs stay, and no longer expire."}
      </Notice>
    </ConfirmDialog>
  );
}
