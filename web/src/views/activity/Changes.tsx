import type { Operation } from "../../api/types";
import { describeChange, describeSetting } from "../../fields/names";
import { differences } from "../../lib/documents";
import { formatCount } from "../../lib/format";

const MOST_SHOWN_UNFOLDED = 5;

const Lines = ({ lines }: { lines: string[] }) => (
  <div className="changes small">
    {[...new Set(lines)].map((line) => (
      <div key={line}>{line}</div>
    ))}
  </div>
);

const Folded = ({ label, lines }: { label: string; lines: string[] }) => (
  <details className="small">
    <summary className="muted">{label}</summary>
    <Lines lines={lines} />
  </details>
);

/** What a write changed, from what to what. */
export function Changes({ operation }: { operation: Operation }) {
  const { verb, target, changes = [] } = operation;
  // A section that was added or removed is told of field by field.
  const fields = changes.flatMap((change) =>
    change.hidden
      ? [change]
      : differences(change.old, change.new, change.pointer),
  );

  if (verb === "create") {
    const settings = fields.filter(({ hidden }) => !hidden);
    if (settings.length === 0) return null;
    const lines = settings.map((setting) =>
      describeSetting(target.kind, setting),
    );
    return <Folded label="As it was ordered" lines={lines} />;
  }

  const lines = fields.map((change) => describeChange(target.kind, change));
  if (lines.length <= MOST_SHOWN_UNFOLDED) return <Lines lines={lines} />;
  return (
    <Folded label={formatCount(lines.length, "changed field")} lines={lines} />
  );
}
