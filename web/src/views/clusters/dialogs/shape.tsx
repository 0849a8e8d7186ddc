/** The dialogs that change how many members a cluster has, and what they run. */

import { Button } from "@mantine/core";
import { useCaller } from "../../../auth/caller";
import { CLUSTER } from "../../../fields/cluster";
import { EditDialog } from "../../../forms/dialogs";
import { Input } from "../../../forms/Input";
import { useForm } from "../../../forms/useForm";
import {
  describeFaultTolerance,
  describeWantedVersion,
} from "../../../lib/clusters";
import { formatCount } from "../../../lib/format";
import { compareText, trueCondition } from "../../../lib/resources";
import { explain } from "../../../lib/wording";
import { Notice } from "../../../ui/Notice";
import { LastBackup, type Props, WorkWaits } from "./notes";

export function ScaleDialog({ cluster }: Props) {
  const form = useForm(cluster);
  const current = cluster.spec.size ?? 3;
  const size = form.draft.spec.size ?? current;

  return (
    <EditDialog
      title={`Scale ${cluster.metadata.name}`}
      submitLabel="Scale"
      form={form}
      subject={cluster}
      spec={form.draft.spec}
    >
      <WorkWaits cluster={cluster} />
      <Input field={CLUSTER.size} help={describeFaultTolerance(size)} />
      {size > current && (
        <div>
          {formatCount(size - current, "member")} will join one at a time, each
          as a learner until it has caught up.
        </div>
      )}
      {size < current && (
        <Notice tone="warning">
          {formatCount(current - size, "member")} will be removed one at a time.
          The others keep all the data.
        </Notice>
      )}
    </EditDialog>
  );
}

export function UpgradeDialog({ cluster }: Props) {
  const form = useForm(cluster);
  const { defaultEtcdVersion } = useCaller();
  const running = cluster.status?.version;
  const runs = running ? `It runs ${running}` : "No member has run yet";
  const wanted = describeWantedVersion(cluster);
  const advisory = trueCondition(cluster, "VersionAdvisory");
  const isDefaultNewer =
    compareText(defaultEtcdVersion, cluster.spec.version ?? "") > 0;

  return (
    <EditDialog
      title={`Upgrade ${cluster.metadata.name}`}
      submitLabel="Upgrade"
      form={form}
      subject={cluster}
      spec={form.draft.spec}
    >
      <WorkWaits cluster={cluster} />
      {advisory && <Notice tone="warning">{explain(advisory.message)}</Notice>}
      <Input
        field={CLUSTER.version}
        required
        help={wanted ? `${runs}; ${wanted}.` : `${runs}.`}
      />
      {isDefaultNewer && (
        <div>
          <Button
            size="xs"
            variant="default"
            onClick={() => form.set(CLUSTER.version, defaultEtcdVersion)}
          >
            Use {defaultEtcdVersion}, the default here
          </Button>
        </div>
      )}
      <div>
        Members restart one at a time. etcd cannot go back to an earlier minor
        version. <LastBackup cluster={cluster} />
      </div>
    </EditDialog>
  );
}
