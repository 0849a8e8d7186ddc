/** A cluster's tab with the end of one member's log. */

import { Checkbox } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { Lock, ScrollText } from "lucide-react";
import { useLayoutEffect, useRef, useState } from "react";
import { api, bodyOf } from "../../api/client";
import type { Cluster } from "../../api/types";
import { useCaller } from "../../auth/caller";
import { SECOND } from "../../lib/time";
import { matcher, useUrlQuery } from "../../lib/urlState";
import { FilterSelect, SearchBox } from "../../ui/filters";
import { Panel } from "../../ui/layout";
import { DownloadButton } from "../../ui/Snippet";
import { Empty, LoadingOrFailure } from "../../ui/states";

const READ_EVERY = 3 * SECOND;
const TAILS = [1000, 5000].map((lines) => ({
  value: String(lines),
  label: `The last ${lines} lines`,
}));
const RUNS = [{ value: "previous", label: "Before the last restart" }];

function Lines({ lines, follows }: { lines: string[]; follows: boolean }) {
  const element = useRef<HTMLPreElement>(null);
  const text = lines.join("\n");
  useLayoutEffect(() => {
    if (follows && text)
      element.current?.scrollTo(0, element.current.scrollHeight);
  }, [follows, text]);

  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <pre ref={element} className="code mono log" tabIndex={0}>
      {text}
    </pre>
  );
}

function MemberLog({
  cluster: { metadata },
  names,
}: {
  cluster: Cluster;
  names: string[];
}) {
  const [params] = useUrlQuery();
  const [follows, setFollows] = useState(true);
  const [first = "", ...others] = names;
  const member = params.get("member") ?? first;
  const tail = TAILS.find(({ value }) => value === params.get("tail"))?.value;
  const query = {
    tail: tail ? Number(tail) : undefined,
    previous: params.get("run") === "previous",
  };
  const path = {
    namespace: metadata.namespace ?? "",
    name: metadata.name,
    member,
  };

  const { data, error, refetch } = useQuery({
    queryKey: ["log", metadata.id, member, query],
    queryFn: ({ signal }) =>
      bodyOf(
        api.GET(
          "/api/v1/namespaces/{namespace}/etcdclusters/{name}/members/{member}/logs",
          {
            params: { path, query },
            signal,
          },
        ),
      ),
    refetchInterval: follows && !query.previous && READ_EVERY,
    refetchOnWindowFocus: false,
    gcTime: 0,
  });
  const lines = data?.lines.filter(matcher(params.get("search") ?? ""));
  const download = data && (
    <DownloadButton file={`${member}.log`} text={data.lines.join("\n")} />
  );

  return (
    <Panel title={`Log of ${member}`} actions={download} flush>
      <search className="filters">
        <FilterSelect
          name="member"
          label="Member"
          none={first}
          options={others}
        />
        <FilterSelect
          name="tail"
          label="How many lines"
          none="The last 200 lines"
          options={TAILS}
        />
        <FilterSelect
          name="run"
          label="Which run of etcd"
          none="The present run"
          options={RUNS}
        />
        <SearchBox label="Search these lines" />
        <Checkbox
          label="Follow"
          checked={follows}
          onChange={(event) => setFollows(event.currentTarget.checked)}
        />
      </search>
      {(error || !lines) && <LoadingOrFailure error={error} retry={refetch} />}
      {lines?.length === 0 && <Empty icon={ScrollText} title="No lines" />}
      {lines && lines.length > 0 && <Lines lines={lines} follows={follows} />}
    </Panel>
  );
}

export default function Logs({ cluster }: { cluster: Cluster }) {
  const mayRead = useCaller().mayEdit(cluster.metadata.namespace);
  const names = cluster.status?.members?.map(({ name }) => name) ?? [];
  if (mayRead && names.length > 0)
    return <MemberLog cluster={cluster} names={names} />;

  return (
    <div className="panel">
      {mayRead ? (
        <Empty icon={ScrollText} title="No members yet" />
      ) : (
        <Empty icon={Lock} title="Only editors see the logs">
          A log can name keys.
        </Empty>
      )}
    </div>
  );
}
