import { useDebouncedValue } from "@mantine/hooks";
import { useMemo } from "react";
import { useParams } from "react-router";
import { useNamespaces } from "../../api/queries";
import type { Operation } from "../../api/types";
import { capitalize } from "../../lib/format";
import { KINDS } from "../../lib/resources";
import { DAY, HOUR, toTimestamp } from "../../lib/time";
import { useUrlQuery } from "../../lib/urlState";
import { FilterSelect, SearchBox } from "../../ui/filters";
import { PageHeader, Panel, Tabs } from "../../ui/layout";
import { PageNotFound } from "../errorPages";
import { Audit } from "./Audit";
import { Events } from "./Events";
import { Operations } from "./Operations";

const TABS = {
  Operations: "",
  "Refusals and reads": "audit",
  "Events and repairs": "events",
};

const TITLES = new Map([
  ["", "Who did what"],
  ["audit", "What was refused, and who read credentials"],
  ["events", "What Tapestry saw and did"],
]);

const KIND_OPTIONS = Object.entries(KINDS).map(([value, { noun }]) => ({
  value,
  label: capitalize(noun),
}));

const STATES: Operation["state"][] = [
  "Pending",
  "Running",
  "Succeeded",
  "Failed",
  "Superseded",
];

const PERIODS = [
  { value: "1h", label: "The last hour", length: HOUR },
  { value: "1d", label: "The last day", length: DAY },
  { value: "7d", label: "The last week", length: 7 * DAY },
];

const TYPING_PAUSE = 250;

/** The URL's filters, as the API takes them. */
function useFilter() {
  const [params] = useUrlQuery();
  const [name] = useDebouncedValue(params.get("name")?.trim(), TYPING_PAUSE);
  const [actor] = useDebouncedValue(params.get("actor")?.trim(), TYPING_PAUSE);
  const length = PERIODS.find(
    ({ value }) => value === params.get("period"),
  )?.length;
  const since = useMemo(
    () => (length ? toTimestamp(Date.now() - length) : undefined),
    [length],
  );

  return {
    kind: Object.keys(KINDS).find((kind) => kind === params.get("kind")),
    namespace: params.get("namespace") || undefined,
    name: name || undefined,
    since,
    actor: actor || undefined,
    state: STATES.find((state) => state === params.get("state")),
  };
}

export default function ActivityPage() {
  const { tab = "" } = useParams();
  const { actor, state, ...filter } = useFilter();
  const namespaces = useNamespaces().data ?? [];
  const title = TITLES.get(tab);
  if (!title) return <PageNotFound />;

  return (
    <>
      <PageHeader
        title="Activity"
        subtitle="What people asked for, and what Tapestry did by itself."
      />
      <Tabs base="/activity" tabs={TABS} keepsQuery />
      <Panel title={title} flush>
        <search className="filters">
          <SearchBox name="name" label="Whole name" />
          {tab !== "events" && (
            <SearchBox name="actor" label="Subject who asked" />
          )}
          <FilterSelect name="kind" none="Every kind" options={KIND_OPTIONS} />
          <FilterSelect
            name="namespace"
            none="Every namespace"
            options={namespaces.map(({ name }) => name)}
          />
          {tab === "" && (
            <FilterSelect name="state" none="Every state" options={STATES} />
          )}
          <FilterSelect name="period" none="Any time" options={PERIODS} />
        </search>
        {tab === "" && <Operations filter={{ ...filter, actor, state }} />}
        {tab === "audit" && <Audit filter={{ ...filter, actor }} />}
        {tab === "events" && <Events filter={filter} />}
      </Panel>
    </>
  );
}
