import { Stack } from "@mantine/core";
import { useState } from "react";
import type { Backup, Cluster } from "../../api/types";
import { check, create } from "../../api/writes";
import { BACKUP } from "../../fields/backup";
import { COMMON } from "../../fields/common";
import { CreateForm } from "../../forms/Form";
import { Input } from "../../forms/Input";
import { useForm } from "../../forms/useForm";
import { belongsTo, isRestorable, takenAt } from "../../lib/backups";
import { nameTimestamp } from "../../lib/format";
import { newestFirst, resourcePath } from "../../lib/resources";
import { useCache } from "../../live/FeedProvider";
import { PageHeader, Panel } from "../../ui/layout";
import { ClusterGate } from "../ClusterGate";
import { EquivalentRequests } from "../yaml/EquivalentRequests";
import { EncryptionFields, useKeyWrites } from "./BackupFields";
import { DestinationFields } from "./DestinationFields";
import { type Draft, draftOf, specOf } from "./draft";
import { TimingFields } from "./TimingFields";

export default function NewBackup({ scheduled }: { scheduled: boolean }) {
  return (
    <ClusterGate
      title={scheduled ? "Add a schedule" : "Take a backup"}
      form={scheduled ? "schedule" : "backup"}
    >
      {(cluster) => <FormPage cluster={cluster} scheduled={scheduled} />}
    </ClusterGate>
  );
}

interface Props {
  cluster: Cluster;
  scheduled: boolean;
}

function FormPage({ cluster, scheduled }: Props) {
  const { name } = cluster.metadata;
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

/** It starts from the last backup that worked, so that the next takes one click. */
function firstDraft(
  cluster: Cluster,
  scheduled: boolean,
  backups: Backup[],
): Draft {
  const { namespace, name } = cluster.metadata;
  const [good] = backups
    .filter(belongsTo(cluster))
    .filter(isRestorable)
    .sort(newestFirst(takenAt));
  const {
    storageType = "S3",
    storeName,
    s3,
    gcs,
    local,
    encryption,
  } = good?.spec ?? {};
  const timing = {
    schedule: "0 2 * * *",
    timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    retentionPolicy: { maxBackups: 14 },
  };

  return draftOf(
    { name: `${name}-${scheduled ? "schedule" : nameTimestamp()}`, namespace },
    {
      clusterName: name,
      storageType,
      storeName,
      s3,
      gcs,
      local,
      encryption,
      ...(scheduled && timing),
      compression: good?.spec.compression ?? true,
      verify: good?.spec.verify ?? true,
    },
  );
}

function BackupForm({ cluster, scheduled }: Props) {
  const { backups } = useCache();
  const [start] = useState(() =>
    firstDraft(cluster, scheduled, [...backups.values()]),
  );
  const form = useForm(start);
  const keyWrites = useKeyWrites(form);
  const { metadata } = form.draft;
  const manifest = {
    apiVersion: "etcd.etcd.io/v1alpha1",
    kind: "EtcdBackup",
    metadata,
    spec: specOf(form.draft),
  };

  function writes() {
    const keys = keyWrites();
    if (keys.length === 0) return [create(manifest)];
    // A backup that would be refused must not leave a Secret behind.
    return [check(create(manifest)), ...keys, create(manifest)];
  }

  return (
    <div className="columns">
      <CreateForm
        form={form}
        submitLabel={scheduled ? "Create schedule" : "Back up now"}
        writes={writes}
      >
        <Panel title={scheduled ? "Schedule" : "Backup"}>
          <Stack>
            <Input field={COMMON.name} />
            {scheduled && <TimingFields form={form} root="/spec" />}
            <Input field={BACKUP.verify} />
            <Input field={BACKUP.compression} />
          </Stack>
        </Panel>
        <Panel title="Destination">
          <Stack>
            <DestinationFields
              form={form}
              namespace={metadata.namespace ?? ""}
              root="/spec"
              isOnHost={!cluster.spec.placement}
            />
          </Stack>
        </Panel>
        <EncryptionFields draft={form.draft} />
      </CreateForm>
      <EquivalentRequests manifest={manifest} />
    </div>
  );
}
