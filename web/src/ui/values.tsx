/** Small values, each always shown in the same way. */

import { Progress } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "react-router";
import type { Schemas, Target } from "../api/types";
import { useNow } from "../lib/clock";
import { fullnessTone } from "../lib/clusters";
import { bytes, moment, number, relative } from "../lib/format";
import { keyOf, pathOf, type Tone } from "../lib/resources";

export function Time({ at, exact }: { at: string; exact?: boolean }) {
  const now = useNow();
  return (
    <time dateTime={at} title={exact ? undefined : moment(at)}>
      {exact ? `${moment(at)} (${relative(at, now)})` : relative(at, now)}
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
  const [path, label] = [pathOf(target), short ? target.name : keyOf(target)];
  return path ? <Link to={path}>{label}</Link> : label;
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
        value={Math.min(
          100,
          share > 0 ? Math.max(2, Math.round(share * 100)) : 0,
        )}
        size={6}
        mt={3}
        color="var(--tone)"
      />
    </div>
  );
}

export function Quota({ size, quota }: { size?: number; quota?: number }) {
  if (size === undefined || !quota)
    return <div className="meter muted small">Size not known</div>;
  return (
    <Meter
      label="Database size against the quota"
      share={size / quota}
      tone={fullnessTone(size / quota)}
    >
      {bytes(size)} of {bytes(quota)}
    </Meter>
  );
}

export function WorkDone({
  progress: { done, total, unit },
}: {
  progress: Schemas["Progress"];
}) {
  return (
    <Meter label="Progress" share={total > 0 ? done / total : 0}>
      {unit === "bytes"
        ? `${bytes(done)} of ${bytes(total)}`
        : `${number(done)} of ${number(total)} ${unit}`}
    </Meter>
  );
}
