/** The searchable table of a binding's mirrored nodes. */

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { SearchX, Server } from "lucide-react";
import { useMemo, useState } from "react";
import { api, bodyOf, readAll } from "../../api/client";
import type { Binding, MirroredNode } from "../../api/types";

import { formatCount, formatLabels, formatNumber } from "../../lib/format";
import { compareText } from "../../lib/resources";
import { matcher, useUrlState } from "../../lib/urlState";
import { DataTable } from "../../ui/DataTable";
import { SearchBox } from "../../ui/filters";
import { Panel } from "../../ui/layout";
import { Empty, LoadingOrFailure } from "../../ui/states";
import { Pill } from "../../ui/tones";

const NODES_POLL_INTERVAL = 30_000;

/**
 * Nodes are not in the feed. They are read again when the binding's status
 * changes, and for their readiness every 30 s.
 */
function useNodes({ metadata, status }: Binding) {
  const latestStatus = JSON.stringify(status ?? {});
  const [statusAtRead, setStatusAtRead] = useState(latestStatus);
  const query = useQuery({
    queryKey: ["nodes", metadata.id, statusAtRead],
    queryFn: async ({ signal }) => {
      const path = { name: metadata.name };
      const items = await readAll((query) =>
        bodyOf(
          api.GET("/api/v1/clusterbindings/{name}/nodes", {
            params: { path, query },
            signal,
          }),
        ),
      );
      return items.sort((one, other) =>
        compareText(one.physicalName, other.physicalName),
      );
    },
    // A binding that is being deleted may be gone by the time it is asked for.
    enabled: !metadata.deletionTimestamp,
    placeholderData: keepPreviousData,
    refetchInterval: NODES_POLL_INTERVAL,
    structuralSharing: false,
    gcTime: 0,
  });
  // A read in flight may finish first, or a status that keeps changing would
  // starve it.
  if (statusAtRead !== latestStatus && !query.isFetching) {
    setStatusAtRead(latestStatus);
  }
  return query;
}

const searchTextOf = ({
  name,
  physicalName,
  ready,
  kubeletVersion,
  labels,
  drivers,
}: MirroredNode) =>
  [
    name,
    physicalName,
    ready ? "" : "not ready",
    kubeletVersion,
    formatLabels(labels),
    ...drivers.flatMap((driver) => [driver.name, driver.nodeID]),
  ].join(" ");

function allocatableCell({ allocatable }: MirroredNode) {
  const { cpu, memory } = allocatable;
  const amounts = [cpu && `${cpu} CPU`, memory].filter(Boolean);
  return amounts.join(", ") || undefined;
}

function driversCell({ drivers }: MirroredNode) {
  if (drivers.length === 0) return undefined;
  return drivers.map(({ name, nodeID, maxVolumes }) => (
    <div key={name} className="small" title={`Node ID: ${nodeID}`}>
      {name}{" "}
      {maxVolumes !== undefined && (
        <span className="muted">({formatCount(maxVolumes, "volume")})</span>
      )}
    </div>
  ));
}

export function Nodes({ binding }: { binding: Binding }) {
  const { data, error, refetch } = useNodes(binding);
  const [search] = useUrlState("search");
  const index = useMemo(
    () => data?.map((node) => ({ node, text: searchTextOf(node) })) ?? [],
    [data],
  );
  const nodes = useMemo(() => {
    const matches = matcher(search);
    return index.filter(({ text }) => matches(text)).map(({ node }) => node);
  }, [index, search]);
  const actions = index.length > 0 && (
    <>
      <span className="muted small" role="status">
        {search && `${formatNumber(nodes.length)} of `}
        {formatCount(index.length, "node")}
      </span>
      <SearchBox label="Search names, labels, drivers" />
    </>
  );

  return (
    <Panel title="Mirrored nodes" actions={actions} flush>
      {(!data || error) && <LoadingOrFailure error={error} retry={refetch} />}
      {data?.length === 0 && (
        <Empty icon={Server} title="No nodes are mirrored">
          Nodes that match the selector show here once the binding is Ready.
        </Empty>
      )}
      {index.length > 0 && nodes.length === 0 && (
        <Empty icon={SearchX} title="No node matches" />
      )}
      {nodes.length > 0 && (
        <DataTable
          isMain
          label="Mirrored nodes"
          rows={nodes}
          rowKey={(node) => node.name}
          columns={{
            Node: ({ physicalName, name }) => (
              <>
                <div className="name">{physicalName}</div>
                <div className="muted small">{name}</div>
              </>
            ),
            Status: ({ ready }) => (
              <Pill tone={ready ? "good" : "warning"}>
                {ready ? "Ready" : "Not ready"}
              </Pill>
            ),
            Zone: ({ labels }) => labels["topology.kubernetes.io/zone"],
            Kubelet: (node) => node.kubeletVersion || undefined,
            Allocatable: allocatableCell,
            "CSI drivers": driversCell,
          }}
        />
      )}
    </Panel>
  );
}
