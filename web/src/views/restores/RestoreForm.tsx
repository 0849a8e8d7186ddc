import { Button, Stack } from "@mantine/core";
import { useState } from "react";
import { useSecrets } from "../../api/queries";
import { check, create } from "../../api/writes";
import { CreateForm } from "../../forms/Form";
import { useForm } from "../../forms/useForm";
import { nameTimestamp } from "../../lib/format";
import { keyOf } from "../../lib/resources";
import { useCache } from "../../live/FeedProvider";
import { Panel } from "../../ui/layout";
import { keyWrites } from "../backups/destination";
import { EquivalentRequests } from "../yaml/EquivalentRequests";
import { firstDraft, specOf } from "./draft";
import { Preview } from "./Preview";
import { SourceFields } from "./SourceFields";
import type { Source } from "./source";
import { TargetFields } from "./TargetFields";

const SUBMIT_LABELS = {
  New: "Restore",
  Merge: "Put the keys back",
  Replace: "Replace the data",
};

export function RestoreForm({ source }: { source: Source }) {
  const { namespace } = source;
  const { clusters, restores } = useCache();
  const secrets =
    useSecrets(source.type === "location" ? namespace : "").data ?? [];
  const [start] = useState(() => firstDraft(source));
  const [openedAt] = useState(nameTimestamp);
  const [preview, setPreview] = useState<{ name: string; ofEdits: unknown }>();
  const form = useForm(start);

  const spec = specOf(form.draft, source);
  const { restoreType, clusterName, location } = spec;
  const isInPlace = restoreType !== "New";
  const manifestOf = (ending: string, more?: { dryRun: true }) => ({
    apiVersion: "etcd.etcd.io/v1alpha1",
    kind: "EtcdRestore",
    // The cluster's name is judged as such, and must not fault this one too.
    metadata: {
      name: `${clusterName?.match(/^[a-z][-a-z0-9]{0,33}/)?.[0] ?? "etcd"}-${ending}`,
      namespace,
    },
    spec: { ...spec, ...more },
  });
  const manifest = manifestOf(
    `${source.undone ? "undo" : "restore"}-${openedAt}`,
  );

  function writesOf(restore: typeof manifest) {
    if (!location) return [create(restore)];
    const keys = keyWrites({
      namespace,
      root: "/spec/location",
      destination: location,
      choices: form.draft,
      secrets,
    });
    return [check(create(restore)), ...keys, create(restore)];
  }

  function beginPreview() {
    const dryRun = manifestOf(`preview-${nameTimestamp()}`, { dryRun: true });
    setPreview(undefined);
    void form.send(
      () => writesOf(dryRun),
      () => setPreview({ name: dryRun.metadata.name, ofEdits: form.edits }),
    );
  }

  const previewButton = source.type !== "claim" && (
    <Button
      variant="default"
      disabled={form.isBusy || form.isInDoubt}
      onClick={beginPreview}
    >
      Preview
    </Button>
  );

  return (
    <div className="columns">
      <CreateForm
        form={form}
        subject={
          isInPlace
            ? clusters.get(keyOf({ namespace, name: clusterName }))
            : undefined
        }
        submitLabel={
          source.undone && isInPlace
            ? "Undo the restore"
            : SUBMIT_LABELS[restoreType]
        }
        danger={isInPlace}
        confirm={
          isInPlace && clusterName
            ? { noun: "cluster", name: clusterName }
            : undefined
        }
        writes={() => writesOf(manifest)}
        secondary={previewButton}
      >
        <Panel title="From">
          <Stack>
            <SourceFields form={form} source={source} />
          </Stack>
        </Panel>
        <Panel title="To">
          <Stack>
            <TargetFields form={form} source={source} />
          </Stack>
        </Panel>
        {preview?.ofEdits === form.edits && (
          <div role="status" aria-label="Preview">
            <Preview
              dryRun={restores.get(keyOf({ namespace, name: preview.name }))}
            />
          </div>
        )}
      </CreateForm>
      <EquivalentRequests manifest={manifest} />
    </div>
  );
}
