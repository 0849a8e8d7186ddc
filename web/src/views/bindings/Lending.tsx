/** A binding's tab with what it lends, and the host's pods that use it. */

import { useQuery } from "@tanstack/react-query";
import { Boxes } from "lucide-react";
import { api, bodyOf, readAll } from "../../api/client";
import type { Binding, Schemas } from "../../api/types";
import { formatNumber, splitWords } from "../../lib/format";
import { formatQuantity } from "../../lib/quantity";
import { type DisplayStatus, keyOf } from "../../lib/resources";
import { SECOND } from "../../lib/time";
import { matcher, useUrlState } from "../../lib/urlState";
import { explain } from "../../lib/wording";
import { DataTable } from "../../ui/DataTable";
import { SearchBox } from "../../ui/filters";
import { Facts, Panel } from "../../ui/layout";
import { Empty, LoadingOrFailure } from "../../ui/states";
import { Pill } from "../../ui/tones";
import { UsageMeter } from "../../ui/values";

type Pod = Schemas["LentPod"];

const PODS_POLL_INTERVAL = 10 * SECOND;

function podStatus({ phase, ready, reason }: Pod): DisplayStatus {
  if (phase === "Failed")
    return { tone: "bad", label: splitWords(reason ?? phase) };
  if (phase === "Succeeded") return { tone: "neutral", label: phase };
  if (ready) return { tone: "good", label: phase };
  return {
    tone: reason ? "warning" : "busy",
    label: splitWords(reason ?? phase),
  };
}

function statusCell(pod: Pod) {
  const { tone, label } = podStatus(pod);
  return (
    <>
      <Pill tone={tone}>{label}</Pill>
      {pod.message && (
        <div className="muted small cause">{explain(pod.message)}</div>
      )}
    </>
  );
}

const describeRequests = ({ requests }: Pod) =>
  Object.entries(requests)
    .filter(([name]) => name !== "pods")
    .map(([name, amount]) => `${formatQuantity(name, amount)} ${name}`)
    .join(", ") || undefined;

function Pods({ binding: { metadata, status } }: { binding: Binding }) {
  const [search] = useUrlState("search");
  const path = { name: metadata.name };
  const { data, error, refetch } = useQuery({
    queryKey: ["pods", metadata.id, status?.podCount],
    queryFn: ({ signal }) =>
      readAll((query) =>
        bodyOf(
          api.GET("/api/v1/clusterbindings/{name}/pods", {
            params: { path, query },
            signal,
          }),
        ),
      ),
    placeholderData: (earlier) => earlier,
    refetchInterval: PODS_POLL_INTERVAL,
  });
  const matches = matcher(search);
  const pods = data?.filter((pod) =>
    matches(`${keyOf(pod)} ${pod.node} ${podStatus(pod).label}`),
  );

  return (
    <Panel
      title="The host's pods"
      actions={<SearchBox label="Search pods" />}
      flush
    >
      {(!pods || error) && <LoadingOrFailure error={error} retry={refetch} />}
      {pods?.length === 0 && (
        <Empty
          icon={Boxes}
          title={search ? "No pod matches" : "No pod runs here"}
        />
      )}
      {pods && pods.length > 0 && (
        <DataTable
          isMain
          label="The host's pods"
          rows={pods}
          rowKey={keyOf}
          columns={{
            Pod: ({ name, namespace }) => (
              <>
                <div className="name">{name}</div>
                <div className="muted small">{namespace}</div>
              </>
            ),
            Status: statusCell,
            Node: (pod) => pod.node,
            Requests: describeRequests,
            Restarts: (pod) => formatNumber(pod.restarts),
          }}
        />
      )}
    </Panel>
  );
}

function Capacity({ binding: { status } }: { binding: Binding }) {
  const { lent = {}, used = {} } = status?.capacity ?? {};
  const meters = Object.entries(lent).map(([name, limit]) => [
    name,
    <UsageMeter
      key={name}
      name={name}
      used={used[name] ?? "0"}
      limit={limit}
    />,
  ]);
  return (
    <Panel title="Used of what is lent">
      {meters.length > 0 ? (
        <Facts facts={Object.fromEntries(meters)} />
      ) : (
        "No node has room to lend."
      )}
    </Panel>
  );
}

export function Lending({ binding }: { binding: Binding }) {
  const {
    pods: terms = binding.spec?.pods,
    podCount = 0,
    volumeCount = 0,
    orphanedClaims,
  } = binding.status ?? {};
  if (!terms) {
    return (
      <div className="panel">
        <Empty icon={Boxes} title="It lends no capacity">
          To let the host's pods run here, its administrator lends a namespace,
          and you add “pods” to the spec under YAML.
        </Empty>
      </div>
    );
  }

  return (
    <>
      <div className="columns">
        <Capacity binding={binding} />
        <Panel title="Terms">
          <Facts
            facts={{
              Namespaces: terms.namespaces?.join(", ") || "None",
              "Storage classes": terms.storageClasses?.join(", ") || "None",
              "Priority class": terms.priorityClassName,
              Pods: formatNumber(podCount),
              Volumes: formatNumber(volumeCount),
              "Claims that the host has let go of": orphanedClaims?.join(", "),
            }}
          />
        </Panel>
      </div>
      <Pods binding={binding} />
    </>
  );
}
