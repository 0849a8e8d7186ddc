/** Where a restore puts its data: in a new cluster, or in one that exists. */

import { Radio, Stack } from "@mantine/core";
import { useUsableBindings } from "../../api/queries";
import { CLUSTER } from "../../fields/cluster";
import { choice, text, within } from "../../fields/field";
import { RESTORE } from "../../fields/others";
import { Input, Inputs, useField } from "../../forms/Input";
import type { FormOf } from "../../forms/useForm";
import { keyOf } from "../../lib/resources";
import { useCache } from "../../live/FeedProvider";
import { Notice } from "../../ui/Notice";
import { WorkWaits } from "../clusters/dialogs/notes";
import type { Draft } from "./draft";
import { Loss } from "./Loss";
import type { Source } from "./source";

interface Props {
  form: FormOf<Draft>;
  source: Source;
}

const TYPE = text("/spec/restoreType", "Where to restore to");
const NEW_NAME = text("/spec/clusterName", "Name of the new cluster", {
  required: true,
});
const INTO = choice("/local/into", "Cluster", [], { required: true });

function NewClusterFields({ source }: { source: Source }) {
  const bindings = (useUsableBindings().data ?? []).map(
    ({ metadata }) => metadata.name,
  );
  const binding = {
    ...CLUSTER.binding,
    options: [{ value: "", label: "The host cluster" }, ...bindings],
  };
  const version = { ...CLUSTER.version, help: "At least the data's own." };
  const fields = [
    CLUSTER.size,
    version,
    CLUSTER.volume,
    CLUSTER.quota,
    binding,
  ];

  return (
    <>
      <Inputs
        fields={[
          NEW_NAME,
          ...fields.map((field) => within("/spec/clusterTemplate", field)),
        ]}
      />
      <div className="muted small">
        {source.cluster
          ? `Its other settings are those of ${source.clusterName}, but it is not exposed outside Kubernetes.`
          : "Its other settings are the defaults. It has new CAs, so clients need new credentials."}
      </div>
    </>
  );
}

/** The server knows which versions need it, and asks. */
function RollbackField() {
  const { text, error } = useField(RESTORE.rollback);
  return text || error ? <Input field={RESTORE.rollback} /> : null;
}

function ExistingClusterFields({
  form,
  source,
  names,
}: Props & { names: string[] }) {
  const { local, spec } = form.draft;
  const cluster = useCache().clusters.get(
    keyOf({ namespace: source.namespace, name: local.into ?? "" }),
  );

  return (
    <>
      <Input field={INTO} options={names} />
      {spec.restoreType === "Merge" ? (
        <>
          <Input field={RESTORE.prefixes} />
          <Notice
            tone="warning"
            title="Keys under these prefixes get their earlier values"
          >
            Where one has another value now, that value is lost. No key is
            deleted, and there is no outage.
          </Notice>
        </>
      ) : (
        <>
          {cluster && (
            <Loss cluster={cluster} source={source} draft={form.draft} />
          )}
          <RollbackField />
        </>
      )}
      {cluster?.spec.paused && <WorkWaits cluster={cluster} />}
    </>
  );
}

export function TargetFields({ form, source }: Props) {
  const type = form.draft.spec.restoreType;
  const names = [...useCache().clusters.values()]
    .filter(
      ({ metadata }) =>
        metadata.namespace === source.namespace && !metadata.deletionTimestamp,
    )
    .map(({ metadata }) => metadata.name)
    .sort();

  return (
    <>
      <Radio.Group
        aria-label={TYPE.label}
        value={type}
        onChange={(value) => form.set(TYPE, value)}
      >
        <Stack gap="xs">
          <Radio
            value="New"
            label="A new cluster"
            description="Nothing that exists is touched."
          />
          {names.length > 0 && source.type !== "claim" && (
            <Radio
              value="Merge"
              label="Put some keys back into a cluster"
              description="It goes on serving."
            />
          )}
          {names.length > 0 && (
            <Radio
              value="Replace"
              label="Replace all the data of a cluster"
              description="Its endpoints and certificates stay the same."
            />
          )}
        </Stack>
      </Radio.Group>
      {type === "New" ? (
        <NewClusterFields source={source} />
      ) : (
        <ExistingClusterFields form={form} source={source} names={names} />
      )}
    </>
  );
}
