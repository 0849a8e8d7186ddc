import type { Resource } from "../../api/types";
import { nounOf, targetOf } from "../../lib/resources";
import { TargetLink } from "../../ui/values";

const MOST_SHOWN = 4;

export function UsedBy({ resources = [] }: { resources?: Resource[] }) {
  if (resources.length === 0) return "Nothing that Tapestry knows of";
  return (
    <>
      {resources.slice(0, MOST_SHOWN).map((resource) => (
        <div key={resource.metadata.id}>
          <span className="muted">{nounOf(resource.kind)}</span>{" "}
          <TargetLink short target={targetOf(resource)} />
        </div>
      ))}
      {resources.length > MOST_SHOWN && (
        <div className="muted">and {resources.length - MOST_SHOWN} more</div>
      )}
    </>
  );
}
