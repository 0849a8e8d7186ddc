import { Stack } from "@mantine/core";
import { Link } from "react-router";
import type { Stored } from "../../api/types";
import { pathOf, targetOf } from "../../lib/resources";
import { Panel } from "../../ui/layout";
import { Audit } from "./Audit";
import { Events } from "./Events";
import { Operations } from "./Operations";

/** One resource's history, without that of earlier ones of its name. */
export function HistoryOf({ resource }: { resource: Stored }) {
  const target = targetOf(resource);
  const since = resource.metadata.creationTimestamp;
  const filter = { ...target, since };
  // Kubernetes dates an event to the second, and so may put it before its cause.
  const eventFilter = { ...target, since: since.replace(/\.\d+/, "") };
  const all = (
    <Link className="name small" to={pathOf(["activity"], target)}>
      All under this name
    </Link>
  );

  return (
    <div className="columns">
      <Stack gap="lg">
        <Panel title="Operations" actions={all} flush>
          <Operations filter={filter} hideTarget />
        </Panel>
        <Panel title="Refusals and reads" flush>
          <Audit filter={filter} hideTarget />
        </Panel>
      </Stack>
      <Panel title="Events" flush>
        <Events filter={eventFilter} hideTarget />
      </Panel>
    </div>
  );
}
