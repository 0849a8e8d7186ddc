import type { Schemas } from "../../api/types";
import { capitalize } from "../../lib/format";
import { formatQuantity } from "../../lib/quantity";
import { UsageMeter } from "../../ui/values";

export const usageLabel = (name: string) =>
  name === "cpu" ? "CPU" : capitalize(name);

/** How much of one thing a tenant uses, against its limit if it has one. */
export function Usage({
  usage: { name, used, limit },
}: {
  usage: Schemas["ResourceUsage"];
}) {
  if (limit !== undefined)
    return <UsageMeter name={name} used={used} limit={limit} />;
  return (
    <>
      {formatQuantity(name, used)}{" "}
      <span className="muted small">(no limit)</span>
    </>
  );
}
