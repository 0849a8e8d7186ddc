/** Icons and badges for the tones. theme.css gives each tone its colour. */

import { Badge } from "@mantine/core";
import {
  CircleAlert,
  CircleCheck,
  CircleDashed,
  Info,
  TriangleAlert,
} from "lucide-react";
import type { ReactNode } from "react";
import type { Tone } from "../lib/resources";

const ICONS = {
  good: CircleCheck,
  busy: CircleDashed,
  warning: TriangleAlert,
  bad: CircleAlert,
  neutral: Info,
};

export function ToneIcon({ tone, size = 18 }: { tone: Tone; size?: number }) {
  const Icon = ICONS[tone];
  return <Icon size={size} aria-hidden />;
}

/** A `plain` one has no icon. */
export function Pill({
  tone,
  plain,
  children,
}: {
  tone: Tone;
  plain?: boolean;
  children: ReactNode;
}) {
  return (
    <Badge
      component="span"
      className="pill"
      data-tone={tone}
      h={22}
      px={8}
      leftSection={!plain && <ToneIcon tone={tone} size={13} />}
    >
      {children}
    </Badge>
  );
}
