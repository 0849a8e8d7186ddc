import type { Concern } from "../../findings/attention";
import { nounOf, targetOf } from "../../lib/resources";
import { explain } from "../../lib/wording";
import { usePaged } from "../../ui/paging";
import { Remedies } from "../../ui/status";
import { ToneIcon } from "../../ui/tones";
import { TargetLink } from "../../ui/values";

export function Concerns({
  concerns,
  pageSize,
}: {
  concerns: Concern[];
  pageSize: number;
}) {
  const { shown, pager } = usePaged(concerns, pageSize);
  return (
    <>
      <ul className="rows">
        {shown.map(({ resource, tone, title, detail, reason }) => (
          <li
            key={resource.metadata.id + detail}
            className="row"
            data-tone={tone}
          >
            <ToneIcon tone={tone} />
            <div className="row-main">
              <span className="name toned">{title}</span>{" "}
              <span className="muted">
                · {nounOf(resource.kind)}{" "}
                <TargetLink target={targetOf(resource)} />
              </span>
              <div>{explain(detail)}</div>
              <Remedies resource={resource} reason={reason} />
            </div>
          </li>
        ))}
      </ul>
      {pager}
    </>
  );
}
