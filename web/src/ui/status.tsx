/** A resource's status and findings, as every page shows them. */

import { Button, Group } from "@mantine/core";
import { createContext, useContext } from "react";
import { Link } from "react-router";
import type { Resource } from "../api/types";
import { useCaller } from "../auth/caller";
import type { Finding, Remedy } from "../findings/finding";
import { remediesFor } from "../findings/remedies";
import { findingsOf, statusOf } from "../findings/status";
import { useNow } from "../lib/clock";
import { editCommandOf, policyOf, targetOf } from "../lib/resources";
import { explain, repeats } from "../lib/wording";
import { Notice } from "./Notice";
import { Pill } from "./tones";

export function StatusPill({ resource }: { resource: Resource }) {
  const { tone, label } = statusOf(resource, useNow());
  return <Pill tone={tone}>{label}</Pill>;
}

/** For a list: the pill, and the cause if something needs attention. */
export function StatusCell({ resource }: { resource: Resource }) {
  const [worst] = findingsOf(resource, useNow());
  return (
    <>
      <StatusPill resource={resource} />
      {worst && worst.tone !== "neutral" && (
        <div className="muted small cause">{explain(worst.detail)}</div>
      )}
    </>
  );
}

/** The remedies that the caller may use. */
export function Remedies({
  resource,
  reason,
  member,
}: {
  resource: Resource;
  reason: string;
  /** The member that is at fault, if one is. */
  member?: string;
}) {
  const { mayChange, mayEdit, isTenant } = useCaller();
  const allowed = {
    change: mayChange(resource),
    edit: mayEdit(resource.metadata.namespace),
    platform: !isTenant,
  };
  const isAllowed = ({ needs }: Remedy) =>
    needs === undefined || allowed[needs];
  const all = remediesFor(resource, reason, member);
  const remedies = all.filter(isAllowed);
  const needsKubectl =
    allowed.edit &&
    resource.metadata.origin === "kubernetes" &&
    !policyOf(resource) &&
    all.some(({ needs }) => needs === "change");
  if (remedies.length === 0 && !needsKubectl) return null;

  return (
    <Group className="remedies" gap={6} mt={6}>
      {remedies.map(({ label, to }) => (
        <Button
          key={label}
          component={Link}
          to={to}
          size="xs"
          variant="default"
        >
          {label}
        </Button>
      ))}
      {needsKubectl && (
        <span className="small">
          It is managed in Kubernetes:{" "}
          <code>{editCommandOf(targetOf(resource))}</code>
        </span>
      )}
    </Group>
  );
}

export function FindingNotice({
  resource,
  finding,
}: {
  resource: Resource;
  finding: Finding;
}) {
  return (
    <Notice tone={finding.tone} title={finding.title}>
      {explain(finding.detail)}
      <Remedies resource={resource} reason={finding.reason} />
    </Notice>
  );
}

/** The messages that stand higher up on the page. */
export const SaidContext = createContext<string[]>([]);

/** Gives a function that makes a message a sentence, unless it has been said. */
export function useUnsaid(): (message?: string) => string | undefined {
  const said = useContext(SaidContext);
  return (message = "") => {
    if (!message || said.some((other) => repeats(other, message)))
      return undefined;
    return explain(message);
  };
}
