/** The requests that made no operation: refused writes, and reads of credentials. */

import type { AuditEntry } from "../../api/types";
import { labelOf } from "../../fields/names";
import { formatCount, splitWords } from "../../lib/format";
import { nounOf } from "../../lib/resources";
import { explain } from "../../lib/wording";
import { type RequestFilter, useAudit } from "../../live/history";
import { ToneIcon } from "../../ui/tones";
import { TargetLink, Time } from "../../ui/values";
import { Actor } from "./Actor";
import { Paged } from "./Paged";

const VERBS: Record<string, string> = {
  patch: "change",
  put: "write",
  get: "read the credentials of",
};

function describeRequest({ outcome, action, target }: AuditEntry): string {
  if (!action || !target) return "More requests than a day's record holds";
  const noun = nounOf(target.kind);
  if (outcome === "CredentialsRead") return `Read the credentials of ${noun}`;
  const [verb = ""] = splitWords(action).split(" ");
  return `Refused: ${VERBS[verb] ?? verb} ${noun}`;
}

/** A refusal names each field by its path, as in "spec.size: must be odd". */
const withLabels = (message: string, kind = "") =>
  message.replace(/\b(?:spec|metadata)(?:\.\w+)+(?=: )/g, (path) =>
    labelOf(kind, `/${path.replaceAll(".", "/")}`),
  );

function AuditRow({
  entry,
  hideTarget,
}: {
  entry: AuditEntry;
  hideTarget?: boolean;
}) {
  const { outcome, target, message, count, updatedAt } = entry;
  const tone = outcome === "Refused" ? "warning" : "neutral";
  return (
    <li className="row" data-tone={tone}>
      <ToneIcon tone={tone} />
      <div className="row-main">
        <span className="name">
          {describeRequest(entry)}
          {target?.name && !hideTarget && (
            <>
              {" "}
              <TargetLink target={target} />
            </>
          )}
        </span>{" "}
        <span className="muted">
          by <Actor {...entry} />
        </span>
        {message && (
          <div className="muted">
            {explain(withLabels(message, target?.kind))}
          </div>
        )}
      </div>
      <div className="row-aside">
        {count > 1 && <div>{formatCount(count, "time")}</div>}
        <Time at={updatedAt} />
      </div>
    </li>
  );
}

const EMPTY = {
  title: "No refusals, and no reads of credentials",
  about: "Both are recorded here, and kept for 90 days.",
};

export function Audit({
  filter,
  hideTarget,
}: {
  filter: RequestFilter;
  hideTarget?: boolean;
}) {
  const rows = (entries: AuditEntry[]) => (
    <ul className="rows">
      {entries.map((entry) => (
        <AuditRow key={entry.id} entry={entry} hideTarget={hideTarget} />
      ))}
    </ul>
  );
  return <Paged history={useAudit(filter)} empty={EMPTY} rows={rows} />;
}
