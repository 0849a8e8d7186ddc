import type { Restore } from "../../api/types";
import { phaseOf, statusMessageOf } from "../../lib/resources";
import { explain } from "../../lib/wording";
import { Facts } from "../../ui/layout";
import { Notice } from "../../ui/Notice";
import { resultFactsOf } from "./result";

/** How a dry run of the form's restore stands. It is absent until the feed brings it. */
export function Preview({ dryRun }: { dryRun?: Restore }) {
  const phase = dryRun && phaseOf(dryRun);
  const message = dryRun && explain(statusMessageOf(dryRun));
  if (dryRun && phase === "Completed") {
    return (
      <Notice
        tone="good"
        title="The data is sound, and nothing has been changed"
      >
        <Facts facts={resultFactsOf(dryRun)} />
      </Notice>
    );
  }
  if (phase === "Failed") {
    return (
      <Notice tone="bad" title="This restore would fail">
        {message}
      </Notice>
    );
  }
  return (
    <Notice tone="busy" title="Reading the data, for a preview">
      {message}
    </Notice>
  );
}
