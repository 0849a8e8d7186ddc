import { Group } from "@mantine/core";
import { lazy, type ReactNode, Suspense } from "react";
import { useParams } from "react-router";
import type { Resource } from "../api/types";
import { useCaller } from "../auth/caller";
import { findingsOf } from "../findings/status";
import { useNow } from "../lib/clock";
import {
  isRestore,
  isUnfinished,
  policyOf,
  resourcePath,
  sameTarget,
  targetOf,
} from "../lib/resources";
import { useDialog } from "../lib/urlState";
import { useCache } from "../live/FeedProvider";
import { DialogButton } from "../ui/actions";
import { PageHeader, Tabs } from "../ui/layout";
import { Loading } from "../ui/states";
import { FindingNotice, SaidContext, StatusPill } from "../ui/status";
import { HistoryOf } from "./activity/HistoryOf";
import { OperationRows } from "./activity/Operations";
import { outcomeOf } from "./activity/wording";
import { PageNotFound } from "./errorPages";

const ManifestView = lazy(() => import("./yaml/ManifestView"));
const YamlDialog = lazy(() => import("./yaml/YamlDialog"));

interface Props {
  resource: Resource;
  back: { to: string; label: string };
  subtitle: ReactNode;
  actions: ReactNode;
  /** Shown on every tab, below the findings. */
  notices?: ReactNode;
  /**
   * Tabs of this kind's own, by label. The first is at the resource's URL; each
   * other is below it, at its label in lower case.
   */
  tabs: Record<string, ReactNode>;
  /**
   * By the name that `?do=` gives. They are drawn from the resource as it is
   * now, and only for a caller who may change it.
   */
  dialogs: Record<string, ReactNode>;
}

/** Why the resource cannot be changed here, if it is managed elsewhere. */
function describeOwner(resource: Resource): string | undefined {
  const policy = policyOf(resource);
  if (policy) return `belongs to the policy ${policy}, so it cannot be changed`;
  if (resource.metadata.origin === "kubernetes") {
    return "managed in Kubernetes, so change it with kubectl";
  }
  return undefined;
}

function OpenDialog({
  resource,
  dialogs,
}: Pick<Props, "resource" | "dialogs">) {
  const { name, on } = useDialog();
  const all = new Map(Object.entries(dialogs));
  if (!isRestore(resource)) all.set("yaml", <YamlDialog resource={resource} />);
  if (!useCaller().mayChange(resource)) return null;
  return <Suspense key={`${name} ${on}`}>{all.get(name)}</Suspense>;
}

function YamlTab({ resource }: { resource: Resource }) {
  const isEditable = useCaller().mayChange(resource) && !isRestore(resource);
  return (
    <>
      {isEditable && (
        <Group>
          <DialogButton dialog="yaml">Edit the spec</DialogButton>
          <span className="muted">For the settings that no form has.</span>
        </Group>
      )}
      <ManifestView resource={resource} />
    </>
  );
}

/** The frame of one resource's view. It adds the tabs that every kind has. */
export function ResourcePage({
  resource,
  back,
  subtitle,
  actions,
  notices,
  tabs,
  dialogs,
}: Props) {
  const { tab = "" } = useParams();
  const target = targetOf(resource);
  const running = [...useCache().operations.values()].filter(
    (operation) =>
      isUnfinished(operation) && sameTarget(operation.target, target),
  );
  const findings = findingsOf(resource, useNow());
  const problems = findings.filter(({ tone }) => tone !== "neutral");
  const owner = describeOwner(resource);

  const contents = {
    ...tabs,
    Activity: <HistoryOf resource={resource} />,
    YAML: <YamlTab resource={resource} />,
  };
  const allTabs = Object.entries(contents).map(([label, content], index) => ({
    label,
    content,
    path: index === 0 ? "" : label.toLowerCase(),
  }));
  const tabPaths = Object.fromEntries(
    allTabs.map(({ label, path }) => [label, path]),
  );
  const current = allTabs.find(({ path }) => path === tab);
  if (!current) return <PageNotFound />;

  // Advice is shown on the first tab, among the conditions.
  const said = (tab === "" ? findings : problems).map(({ detail }) => detail);

  return (
    <>
      <PageHeader
        title={target.name}
        back={back}
        badge={
          <span role="status" aria-label="Status">
            <StatusPill resource={resource} />
          </span>
        }
        subtitle={
          <>
            {subtitle}
            {owner && ` · ${owner}`}
          </>
        }
        actions={actions}
      />
      {problems.map((finding) => (
        <FindingNotice
          key={finding.detail}
          resource={resource}
          finding={finding}
        />
      ))}
      {notices}
      {running.length > 0 && (
        <section className="panel" aria-label="Running operations">
          <SaidContext value={said}>
            <OperationRows operations={running} hideTarget />
          </SaidContext>
        </section>
      )}
      <Tabs base={resourcePath(resource)} tabs={tabPaths} />
      <SaidContext value={[...said, ...running.map(outcomeOf)]}>
        <Suspense key={tab} fallback={<Loading />}>
          {current.content}
        </Suspense>
      </SaidContext>
      <OpenDialog resource={resource} dialogs={dialogs} />
    </>
  );
}
