/** Small values, each always shown in the same way. */

import { Progress } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "react-router";
import type { Schemas, Stored, Target } from "../api/types";
import { useNow } from "../lib/clock";
import { fullnessTone } from "../lib/clusters";
import {
  formatBytes,
  formatDateTime,
  formatNumber,
  formatRelative,
} from "../lib/format";
import { formatQuantity, parseQuantity } from "../lib/quantity";
import { keyOf, resourcePath, type Tone, targetPath } from "../lib/resources";

export function Time({ at, exact }: { at: string; exact?: boolean }) {
  const now = useNow();
  return (
    <time dateTime={at} title={exact ? undefined : formatDateTime(at)}>
      {exact
        ? `${formatDateTime(at)} (${formatRelative(at, now)})`
        : formatRelative(at, now)}
    </time>
  );
}

export const Mono = ({ children }: { children: ReactNode }) => (
  <span className="mono">{children}</span>
);

export function TargetLink({
  target,
  short,
}: {
  target: Target;
  short?: boolean;
}) {
  return (
    <Link to={targetPath(target)}>{short ? target.name : keyOf(target)}</Link>
  );
}

/** The first cell of a resource's row. */
export function NameCell({
  resource,
  detail,
}: {
  resource: Stored;
  detail?: string;
}) {
  return (
    <>
      <Link className="name" to={resourcePath(resource)}>
        {resource.metadata.name}
      </Link>
      <div className="muted small">{detail}</div>
    </>
  );
}

/** Any share above zero is drawn wide enough to be seen. */
function barPercent(share: number): number {
  const percent = share > 0 ? Math.max(2, Math.round(share * 100)) : 0;
  return Math.min(100, percent);
}

export function Meter({
  label,
  share,
  tone = "busy",
  children,
}: {
  label: string;
  share: number;
  tone?: Tone;
  children: ReactNode;
}) {
  return (
    <div className="meter" data-tone={tone}>
      <div className="muted small">{children}</div>
      <Progress
        aria-label={label}
        value={barPercent(share)}
        size={6}
        mt={3}
        color="var(--tone)"
      />
    </div>
  );
}

export function QuotaMeter({ size, quota }: { size?: number; quota?: number }) {
  if (size === undefined || !quota) {
    return <div className="meter muted small">Size not known</div>;
  }

  return (
    <Meter
      label="Database size against the quota"
      share={size / quota}
      tone={fullnessTone(size / quota)}
    >
      {formatBytes(size)} of {formatBytes(quota)}
    </Meter>
  );
}

/** An amount of the resource `name` against its limit. Both are quantities. */
export function UsageMeter({
  name,
  used,
  limit,
}: {
  name: string;
  used: string;
  limit: string;
}) {
  const most = parseQuantity(limit) ?? 0;
  const share = most > 0 ? (parseQuantity(used) ?? 0) / most : 1;
  return (
    <Meter label={`Use of ${name}`} share={share} tone={fullnessTone(share)}>
      {formatQuantity(name, used)} of {formatQuantity(name, limit)}
    </Meter>
  );
}

export function ProgressMeter({
  progress: { done, total, unit },
}: {
  progress: Schemas["Progress"];
}) {
  return (
    <Meter label="Progress" share={total > 0 ? done / total : 0}>
      {unit === "bytes"
        ? `${formatBytes(done)} of ${formatBytes(total)}`
        : `${formatNumber(done)} of ${formatNumber(total)} ${unit}`}
    </Meter>
  );
}
