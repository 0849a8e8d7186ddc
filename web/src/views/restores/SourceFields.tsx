/** What a restore takes its data from, and which point of it. */

import type { Backup } from "../../api/types";
import { choice } from "../../fields/field";
import { RESTORE } from "../../fields/others";
import { Input } from "../../forms/Input";
import type { FormOf } from "../../forms/useForm";
import { isSchedule, takenAt } from "../../lib/backups";
import { formatBytes, formatNumber } from "../../lib/format";
import { targetOf } from "../../lib/resources";
import { Facts } from "../../ui/layout";
import { Mono, TargetLink, Time } from "../../ui/values";
import { DestinationFields } from "../backups/DestinationFields";
import { VerificationPill } from "../backups/VerificationPill";
import type { Draft } from "./draft";
import type { Source } from "./source";

interface Props {
  form: FormOf<Draft>;
  source: Source;
}

const LOG_POINTS = [
  { value: "time", label: "A moment" },
  { value: "revision", label: "A revision" },
  { value: "latest", label: "The last recorded write" },
];

const POINT = choice("/local/point", "Go to", LOG_POINTS);

function PointFields({ form, source }: Props) {
  const { local, spec } = form.draft;
  const isOpen = source.type === "location";
  if (!isOpen && !source.query.to) return null;

  const snapshot = { value: "snapshot", label: "The snapshot as it is" };
  const inUtc = spec.target?.time ? ` That is ${spec.target.time}.` : "";
  return (
    <>
      <Input
        field={POINT}
        options={isOpen ? [snapshot, ...LOG_POINTS] : LOG_POINTS}
      />
      {local.point === "time" && (
        <Input field={RESTORE.time} help={`In your time zone.${inUtc}`} />
      )}
      {local.point === "revision" && <Input field={RESTORE.revision} />}
      {(local.point === "revision" || local.point === "latest") && (
        <Input field={RESTORE.timeline} />
      )}
    </>
  );
}

function BackupFacts({
  backup,
  snapshot,
  isLog,
}: {
  backup: Backup;
  snapshot?: Backup;
  isLog: boolean;
}) {
  const link = <TargetLink short target={targetOf(backup)} />;
  if (isLog || !snapshot) return <Facts facts={{ "The log of": link }} />;

  const { backupSize, etcdRevision } = snapshot.status ?? {};
  return (
    <Facts
      facts={{
        [isSchedule(backup) ? "The newest run of" : "Backup"]: link,
        Taken: <Time at={takenAt(snapshot)} exact />,
        Size: backupSize !== undefined && formatBytes(backupSize),
        Revision: etcdRevision !== undefined && formatNumber(etcdRevision),
        Verification: <VerificationPill backup={snapshot} />,
      }}
    />
  );
}

export function SourceFields({ form, source }: Props) {
  const { type, query, namespace, cluster, backup, snapshot } = source;
  if (type === "claim") {
    return query.claim ? (
      <Facts facts={{ Volume: <Mono>{query.claim}</Mono> }} />
    ) : (
      <Input field={RESTORE.claim} />
    );
  }

  const mayNeedKey = !backup || backup.spec.encryption !== undefined;
  return (
    <>
      {backup && (
        <BackupFacts
          backup={backup}
          snapshot={snapshot}
          isLog={Boolean(query.to)}
        />
      )}
      {type === "store" && (
        <Facts
          facts={{ Store: query.store, Object: <Mono>{query.object}</Mono> }}
        />
      )}
      {type === "location" && (
        <>
          <DestinationFields
            form={form}
            namespace={namespace}
            root="/spec/location"
            isOnHost={!cluster?.spec.placement}
          />
          <Input field={RESTORE.object} />
          <Input field={RESTORE.skipHashCheck} />
        </>
      )}
      <PointFields form={form} source={source} />
      {mayNeedKey && <Input field={RESTORE.identitySecret} />}
      <Input field={RESTORE.dropLeases} />
    </>
  );
}
