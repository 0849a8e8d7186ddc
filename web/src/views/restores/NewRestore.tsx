import { Checkbox, NativeSelect, Radio, Stack, TextInput } from "@mantine/core";
import { useParams, useSearchParams } from "react-router";
import type { Backup, Cluster } from "../../api/types";
import { createRestore } from "../../api/writes";
import { useCaller } from "../../auth/caller";
import { NameCheck } from "../../forms/dialogs";
import { CreateForm } from "../../forms/Form";
import { type FormOf, useForm } from "../../forms/useForm";
import { takenAt } from "../../lib/backups";
import { SIZES } from "../../lib/clusters";
import { bytes, moment, number } from "../../lib/format";
import { keyOf, targetOf } from "../../lib/resources";
import { useWorld } from "../../live/FeedProvider";
import { Facts, PageHeader, Panel } from "../../ui/layout";
import { Equivalents } from "../../ui/manifests";
import { Notice } from "../../ui/Notice";
import { Mono, TargetLink, Time } from "../../ui/values";
import { VerificationPill } from "../backups/Timeline";
import { Missing, NoSuchView, NotAllowed } from "../dead-ends";
import {
  blankDraft,
  type Draft,
  manifestOf,
  pointersOf,
  type Source,
} from "./draft";

/** Restores `?backup=NAME`, or `?claim=NAME&cluster=NAME`, which undoes an earlier restore. */
export function NewRestore() {
  const { namespace = "" } = useParams();
  const [query] = useSearchParams();
  const { backups, clusters } = useWorld();
  const [backupName, claimName] = [
    query.get("backup"),
    query.get("claim") ?? undefined,
  ];
  const backup = backupName
    ? backups.get(keyOf({ namespace, name: backupName }))
    : undefined;
  const clusterName = backup?.spec.clusterName ?? query.get("cluster");
  if (!useCaller().mayEdit(namespace))
    return <NotAllowed needs={`the role admin or ${namespace}:editor`} />;
  if (backupName && !backup)
    return (
      <Missing target={{ kind: "EtcdBackup", namespace, name: backupName }} />
    );
  if (!clusterName || !(backup || claimName)) return <NoSuchView />;
  const source = {
    namespace,
    clusterName,
    cluster: clusters.get(keyOf({ namespace, name: clusterName })),
    backup,
    claimName,
  };
  return (
    <>
      <PageHeader
        title={`Restore ${clusterName}`}
        back={{ to: "/backups", label: "Backups" }}
      />
      <RestoreForm key={`${namespace} ${query}`} source={source} />
    </>
  );
}

function RestoreForm({ source }: { source: Source }) {
  const { defaultEtcdVersion } = useCaller();
  const form = useForm(
    () => blankDraft(source, defaultEtcdVersion),
    pointersOf,
  );
  const { cluster, backup, claimName, clusterName } = source;
  const replacing = form.values.type === "Replace";
  const manifest = manifestOf(form.values, source);
  return (
    <div className="columns">
      <CreateForm
        form={form}
        submitLabel={replacing ? "Replace the data" : "Restore"}
        danger={replacing}
        disabled={replacing && form.values.typed.trim() !== clusterName}
        request={() => createRestore(manifest)}
      >
        <Panel title="From">
          {backup ? (
            <BackupFacts backup={backup} />
          ) : (
            <Facts facts={{ Claim: <Mono>{claimName}</Mono> }} />
          )}
        </Panel>
        <Panel title="To">
          <Stack>
            <Radio.Group
              aria-label="Where to restore to"
              {...form.text("type")}
            >
              <Stack gap="xs">
                <Radio
                  value="New"
                  label="A new cluster"
                  description="Nothing that exists is touched."
                />
                {cluster && (
                  <Radio
                    value="Replace"
                    label={`Replace the data of ${clusterName}`}
                    description="Its endpoints and certificates stay the same."
                  />
                )}
              </Stack>
            </Radio.Group>
            {replacing && cluster ? (
              <ReplaceFields form={form} cluster={cluster} backup={backup} />
            ) : (
              <NewFields form={form} like={cluster} />
            )}
            {backup?.spec.encryption && (
              <TextInput
                label="Secret with the private key"
                required
                description="The backup is encrypted. The Secret's key is identity."
                {...form.text("identitySecret")}
              />
            )}
          </Stack>
        </Panel>
      </CreateForm>
      <Equivalents plural="etcdrestores" manifest={manifest} />
    </div>
  );
}

function BackupFacts({ backup }: { backup: Backup }) {
  const { backupSize, etcdRevision } = backup.status ?? {};
  return (
    <Facts
      facts={{
        Backup: <TargetLink short target={targetOf(backup)} />,
        Taken: <Time at={takenAt(backup)} exact />,
        Size: backupSize !== undefined && bytes(backupSize),
        Revision: etcdRevision !== undefined && number(etcdRevision),
        Verification: <VerificationPill backup={backup} />,
      }}
    />
  );
}

function NewFields({ form, like }: { form: FormOf<Draft>; like?: Cluster }) {
  return (
    <>
      <div className="fields">
        <TextInput
          label="Name of the new cluster"
          required
          {...form.text("clusterName")}
        />
        <NativeSelect label="Members" data={SIZES} {...form.text("size")} />
        <TextInput label="etcd version" required {...form.text("version")} />
        <TextInput label="Volume size" required {...form.text("volume")} />
      </div>
      {like && (
        <div className="muted small">
          Its other settings are those of {like.metadata.name}, but it is not
          exposed outside Kubernetes.
        </div>
      )}
    </>
  );
}

function ReplaceFields({
  form,
  cluster,
  backup,
}: {
  form: FormOf<Draft>;
  cluster: Cluster;
  backup?: Backup;
}) {
  const { name } = cluster.metadata;
  const [then, now] = [backup?.status?.etcdRevision, cluster.status?.revision];
  const sameHistory = backup?.status?.clusterID === cluster.status?.clusterID;
  const lost =
    sameHistory &&
    then !== undefined &&
    now !== undefined &&
    now > then &&
    ` That is at least ${number(now - then)} revisions.`;
  return (
    <>
      <Notice
        tone="bad"
        title={`Every write to ${name} since ${backup ? moment(takenAt(backup)) : "that claim was last used"} will be lost`}
      >
        {lost} Clients are cut off during the switch. The present volumes are
        kept for 24 hours, in which the restore can be undone.
      </Notice>
      {/* The server knows which versions need it, and asks. */}
      {(form.values.rollback || form.errorOf("rollback")) && (
        <Checkbox
          label="Let the revision go back; I will restart the clients"
          {...form.flag("rollback")}
        />
      )}
      <NameCheck noun="cluster" name={name} {...form.text("typed")} />
    </>
  );
}
