import type { ReactNode } from "react";
import type { Tone } from "../lib/resources";
import { ToneIcon } from "./tones";

interface Props {
  tone: Tone;
  title?: ReactNode;
  /** Have a screen reader say it at once. */
  urgent?: boolean;
  action?: ReactNode;
  children?: ReactNode;
}

export function Notice({ tone, title, urgent, action, children }: Props) {
  return (
    <div
      className="notice"
      data-tone={tone}
      role={urgent ? "alert" : undefined}
    >
      <ToneIcon tone={tone} />
      <div className="row-main">
        {title && <div className="name">{title}</div>}
        {children}
      </div>
      {action}
    </div>
  );
}
