import { messageOf } from "../api/problem";
import { labelOf } from "../fields/names";
import { explain } from "../lib/wording";
import { Notice } from "../ui/Notice";
import { Failure } from "../ui/states";
import { faultsOf } from "./edits";
import type { FormOf } from "./useForm";

/** Why a form's request did not go through, unless its fields say so. */
export function Outcome({ form, kind }: { form: FormOf; kind: string }) {
  const { error, isInDoubt, unplacedFaults } = form;
  if (error === undefined) return null;
  if (isInDoubt) {
    return (
      <Notice
        tone="warning"
        title="It is not known whether this was done"
        urgent
      >
        {explain(messageOf(error))} Send it again to find out. It will not be
        done twice.
      </Notice>
    );
  }
  if (faultsOf(error).length === 0)
    return <Failure title="That did not work" error={error} />;
  if (unplacedFaults.length === 0) return null;

  return (
    <Notice tone="bad" title="The request was refused" urgent>
      {unplacedFaults.map(({ pointer, detail }) => (
        <div key={pointer + detail}>
          {pointer && `${labelOf(kind, pointer)}: `}
          {explain(detail)}
        </div>
      ))}
    </Notice>
  );
}
