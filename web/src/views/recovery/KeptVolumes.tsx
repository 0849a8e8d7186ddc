import { Group } from "@mantine/core";
import { HardDrive } from "lucide-react";
import type { Cluster } from "../../api/types";
import { useCaller } from "../../auth/caller";
import { describeRetirement } from "../../lib/clusters";
import { phaseOf } from "../../lib/resources";
import { claimRestorePath } from "../../lib/restores";
import { DialogButton } from "../../ui/actions";
import { Panel } from "../../ui/layout";
import { LinkButton } from "../../ui/links";
import { Empty } from "../../ui/states";
import { Time } from "../../ui/values";

interface Volume {
  name: string;
  about: string;
  /** Only a retired one ends, and can be discarded. */
  until?: string;
}

function volumesOf(cluster: Cluster): Volume[] {
  const {
    retiredClaims = [],
    retainedClaims = [],
    members = [],
    survivor,
  } = cluster.status ?? {};
  const retired = retiredClaims.map(({ name, reason, until }) => ({
    name,
    until,
    about: describeRetirement(reason),
  }));
  const retained = retainedClaims
    .filter((name) => !retired.some((other) => other.name === name))
    .map((name) => ({ name, about: "No member uses it." }));

  // The claim of a member is refused while its cluster is sound.
  const ofMembers = (phaseOf(cluster) === "Failed" ? members : []).map(
    ({ name, claimName }) => ({
      name: claimName,
      about:
        name === survivor
          ? "The survivor's: of the members that answer, it is furthest ahead."
          : "A present member's.",
    }),
  );
  return [...ofMembers, ...retired, ...retained];
}

export function KeptVolumes({ cluster }: { cluster: Cluster }) {
  const { mayEdit, mayChange } = useCaller();
  const volumes = volumesOf(cluster);

  return (
    <Panel title="Volumes that can be restored" flush>
      {volumes.length === 0 && (
        <Empty icon={HardDrive} title="None is kept">
          The volume of a member that was replaced or removed is kept for a
          while, by default a day.
        </Empty>
      )}
      <ul className="rows">
        {volumes.map(({ name, about, until }) => (
          <li key={name} className="row" data-tone="neutral">
            <HardDrive size={18} aria-hidden />
            <div className="row-main">
              <div className="name">{name}</div>
              <div className="muted">
                {about}{" "}
                {until && (
                  <>
                    It is deleted <Time at={until} />.
                  </>
                )}
              </div>
            </div>
            <Group className="row-aside" gap={6}>
              {mayEdit(cluster.metadata.namespace) && (
                <LinkButton
                  size="xs"
                  aria-label={`Restore ${name}`}
                  to={claimRestorePath(cluster, name)}
                >
                  Restore
                </LinkButton>
              )}
              {until && mayChange(cluster) && (
                <DialogButton
                  size="xs"
                  dialog="discard"
                  on={name}
                  aria-label={`Discard ${name}`}
                >
                  Discard
                </DialogButton>
              )}
            </Group>
          </li>
        ))}
      </ul>
    </Panel>
  );
}
