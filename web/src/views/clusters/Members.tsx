import { Group } from "@mantine/core";
import { Boxes } from "lucide-react";
import type { Cluster, Member } from "../../api/types";
import { useCaller } from "../../auth/caller";
import { canReplaceMembers } from "../../lib/clusters";
import { formatBytes } from "../../lib/format";
import { DialogButton } from "../../ui/actions";
import { Panel } from "../../ui/layout";
import { Empty } from "../../ui/states";
import { useUnsaid } from "../../ui/status";
import { Pill } from "../../ui/tones";
import { QuotaMeter, Time } from "../../ui/values";
import { roleOf, Topology } from "./Topology";

export function Members({ cluster }: { cluster: Cluster }) {
  const { members = [], quotaBytes, survivor } = cluster.status ?? {};
  const isReplaceable =
    useCaller().mayChange(cluster) && canReplaceMembers(cluster);

  return (
    <Panel title="Members" flush>
      {members.length === 0 ? (
        <Empty icon={Boxes} title="No members yet" />
      ) : (
        <div className="members">
          <Topology members={members} />
          <ul className="rows">
            {members.map((member) => (
              <MemberRow
                key={member.name}
                member={member}
                quotaBytes={quotaBytes}
                isSurvivor={member.name === survivor}
                isReplaceable={isReplaceable}
              />
            ))}
          </ul>
        </div>
      )}
    </Panel>
  );
}

interface MemberRowProps {
  member: Member;
  quotaBytes?: number;
  isSurvivor: boolean;
  isReplaceable: boolean;
}

function MemberRow({
  member,
  quotaBytes,
  isSurvivor,
  isReplaceable,
}: MemberRowProps) {
  const unsaid = useUnsaid();
  const { name, nodeName, version, dbSize, dbSizeInUse, message } = member;
  const { tone, label: role } = roleOf(member);
  const facts = [
    nodeName ?? "No node yet",
    version && `etcd ${version}`,
    dbSizeInUse !== undefined && `${formatBytes(dbSizeInUse)} in use`,
  ];

  return (
    <li className="row">
      <div className="row-main">
        <Group gap="xs">
          <span className="name">{name}</span>
          <Pill tone={tone} plain>
            {role}
          </Pill>
          {isSurvivor && (
            <Pill tone="neutral" plain>
              Survivor
            </Pill>
          )}
        </Group>
        <div className="muted small">{facts.filter(Boolean).join(" · ")}</div>
        <div className="small">{unsaid(message)}</div>
        {member.replaceAt && (
          <div className="small">
            Due for replacement: <Time at={member.replaceAt} />
          </div>
        )}
      </div>
      <QuotaMeter size={dbSize} quota={quotaBytes} />
      {isReplaceable && (
        <DialogButton
          dialog="replace"
          on={name}
          size="xs"
          aria-label={`Replace member ${name}`}
        >
          Replace member
        </DialogButton>
      )}
    </li>
  );
}
