import { Button, Group } from "@mantine/core";
import { Boxes } from "lucide-react";
import type { Cluster } from "../../api/types";
import { replaceMember } from "../../api/writes";
import { useCaller } from "../../auth/caller";
import { Confirm, useDialog } from "../../forms/dialogs";
import { bytes, sentence } from "../../lib/format";
import { causeOf } from "../../lib/resources";
import { Panel } from "../../ui/layout";
import { Empty } from "../../ui/states";
import { Pill } from "../../ui/tones";
import { Quota } from "../../ui/values";
import { roleOf, Topology } from "./Topology";

export function Members({ cluster }: { cluster: Cluster }) {
  const { members = [], quotaBytes } = cluster.status ?? {};
  const mayChange = useCaller().mayChange(cluster);
  const { open, dialog } = useDialog();
  const replace = (name: string) =>
    open(
      <Confirm
        title={`Replace ${name}?`}
        submitLabel="Replace member"
        danger
        request={() => replaceMember(cluster, name)}
      >
        <div>
          This member and its volume make way for new ones. The new member
          copies the data from the cluster, so no key is lost.
        </div>
      </Confirm>,
    );
  return (
    <Panel title="Members" flush>
      {members.length === 0 ? (
        <Empty icon={Boxes} title="No members yet">
          {sentence(causeOf(cluster))}
        </Empty>
      ) : (
        <div className="members">
          <Topology members={members} />
          <ul className="rows">
            {members.map((member) => {
              const { name, nodeName, version, dbSize, dbSizeInUse, message } =
                member;
              const [tone, role] = roleOf(member);
              const facts = [
                nodeName ?? "No node yet",
                version && `etcd ${version}`,
                dbSizeInUse !== undefined && `${bytes(dbSizeInUse)} in use`,
              ];
              return (
                <li key={name} className="row">
                  <div className="row-main">
                    <Group gap="xs">
                      <span className="name">{name}</span>
                      <Pill tone={tone} plain>
                        {role}
                      </Pill>
                    </Group>
                    <div className="muted small">
                      {facts.filter(Boolean).join(" · ")}
                    </div>
                    {message && (
                      <div className="small">{sentence(message)}</div>
                    )}
                  </div>
                  <Quota size={dbSize} quota={quotaBytes} />
                  {mayChange && (
                    <Button
                      size="xs"
                      variant="default"
                      aria-label={`Replace ${name}`}
                      onClick={() => replace(name)}
                    >
                      Replace
                    </Button>
                  )}
                </li>
              );
            })}
          </ul>
        </div>
      )}
      {dialog}
    </Panel>
  );
}
