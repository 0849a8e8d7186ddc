import { Checkbox, Stack, TextInput } from "@mantine/core";
import { useParams } from "react-router";
import type { Cluster } from "../../api/types";
import { createBackup, putSecret } from "../../api/writes";
import { useCaller } from "../../auth/caller";
import { Advanced, CreateForm } from "../../forms/Form";
import { useForm } from "../../forms/useForm";
import { belongsTo, takenAt } from "../../lib/backups";
import { keyOf, newestFirst, phaseOf, resourcePath } from "../../lib/resources";
import { useCache } from "../../live/FeedProvider";
import { PageHeader, Panel } from "../../ui/layout";
import { EquivalentRequests } from "../../ui/manifests";
import { MissingResource, NotAllowed } from "../errorPages";
import { DestinationFields } from "./DestinationFields";
import { blankDraft, manifestOf, newSecretOf, pointersOf } from "./draft";
import { TimingFields } from "./TimingFields";

export function NewBackup({ scheduled }: { scheduled: boolean }) {
  const { namespace, name = "" } = useParams();
  const cluster = useCache().clusters.get(keyOf({ namespace, name }));
  const { mayEdit } = useCaller();
  if (!mayEdit(namespace)) {
    return <NotAllowed needs={`the role admin or ${namespace}:editor`} />;
  }
  if (!cluster) {
    return (
      <MissingResource target={{ kind: "EtcdCluster", namespace, name }} />
    );
  }

  return (
    <>
      <PageHeader
        title={scheduled ? `Schedule backups of ${name}` : `Back up ${name}`}
        back={{ to: `${resourcePath(cluster)}/backups`, label: name }}
      />
      <BackupForm
        key={`${cluster.metadata.id} ${scheduled}`}
        cluster={cluster}
        scheduled={scheduled}
      />
    </>
  );
}

function BackupForm({
  cluster,
  scheduled,
}: {
  cluster: Cluster;
  scheduled: boolean;
}) {
  const { backups } = useCache();
  const form = useForm(() => {
    const earlier = [...backups.values()]
      .filter(belongsTo(cluster))
      .sort(newestFirst(takenAt));
    const lastUnfailed = earlier.find((backup) => phaseOf(backup) !== "Failed");
    const model = lastUnfailed ?? earlier[0];
    return blankDraft(cluster, scheduled, model?.spec);
  }, pointersOf);
  const manifest = manifestOf(form.values, cluster, scheduled);

  const request = async () => {
    const secret = newSecretOf(form.values);
    if (secret) {
      // A backup that would be refused must not leave a Secret behind.
      await createBackup(manifest, true);
      await putSecret(
        cluster.metadata.namespace ?? "",
        form.values.secretName.trim(),
        secret,
      );
    }
    return createBackup(manifest);
  };

  return (
    <div className="columns">
      <CreateForm
        form={form}
        submitLabel={scheduled ? "Create schedule" : "Back up now"}
        request={request}
      >
        <Panel title={scheduled ? "Schedule" : "Backup"}>
          <Stack>
            <TextInput label="Name" required {...form.text("name")} />
            {scheduled && <TimingFields field={form.text} />}
            <Checkbox
              label="Verify"
              description="Test the backup by restoring it."
              {...form.flag("verify")}
            />
            <Checkbox label="Compress" {...form.flag("compression")} />
          </Stack>
        </Panel>
        <Panel title="Destination">
          <DestinationFields form={form} cluster={cluster} />
        </Panel>
        <Advanced label="Encryption">
          <TextInput
            label="age public key"
            description="The backup is encrypted to it. Empty for no encryption."
            {...form.text("recipient")}
          />
          <TextInput
            label="Secret with the private key"
            description="Its key is identity. It is needed only to verify and to restore."
            {...form.text("identitySecret")}
          />
          {form.values.storageType === "S3" && (
            <TextInput
              label="Secret with the endpoint's CA"
              description="Its key is ca.crt. Empty for the public CAs."
              {...form.text("caSecret")}
            />
          )}
        </Advanced>
      </CreateForm>
      <EquivalentRequests plural="etcdbackups" manifest={manifest} />
    </div>
  );
}
