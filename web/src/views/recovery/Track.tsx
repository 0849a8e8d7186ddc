/** Draws a cluster's past along one line, with a slider to pick a moment on it. */

import { formatDateTime } from "../../lib/format";
import type { Past, Span } from "../../lib/recovery";
import { SECOND } from "../../lib/time";

interface Props {
  past: Past;
  shown: Span;
  moment: number;
  onPick: (moment: number) => void;
}

const LEGEND = {
  window: "Every second can be restored",
  gap: "Gap",
  snapshot: "Snapshot",
  restore: "Restore",
};

export function Track({ past, shown, moment, onPick }: Props) {
  const length = Math.max(shown.to - shown.from, SECOND);
  const percentAt = (time: number) =>
    Math.min(100, Math.max(0, (100 * (time - shown.from)) / length));

  const shapes = [
    ...past.windows.map(({ from, to }) => ({ shape: "window", from, to })),
    ...past.gaps.map(({ from, to }) => ({ shape: "gap", from, to })),
    ...past.snapshots.map(({ at }) => ({
      shape: "snapshot",
      from: at,
      to: at,
    })),
    ...past.restores.map(({ at }) => ({ shape: "restore", from: at, to: at })),
  ].filter(({ from, to }) => to >= shown.from && from <= shown.to);
  const distinct = new Map(
    shapes.map((each) => [Object.values(each).join(), each]),
  );

  return (
    <figure className="past">
      <div className="track">
        <div className="track-shapes" aria-hidden>
          {[...distinct].map(([key, { shape, from, to }]) => (
            <span
              key={key}
              data-shape={shape}
              style={{
                left: `${percentAt(from)}%`,
                width:
                  from === to
                    ? undefined
                    : `${percentAt(to) - percentAt(from)}%`,
              }}
            />
          ))}
        </div>
        <input
          type="range"
          aria-label="Moment on the timeline"
          aria-valuetext={formatDateTime(moment)}
          min={Math.floor(shown.from / SECOND)}
          max={Math.floor(shown.to / SECOND)}
          value={Math.floor(moment / SECOND)}
          onChange={(event) =>
            onPick(event.currentTarget.valueAsNumber * SECOND)
          }
        />
      </div>
      <div className="track-ends muted small">
        <span>{formatDateTime(shown.from)}</span>
        <span>Now</span>
      </div>
      <figcaption className="legend muted small">
        {Object.entries(LEGEND).map(([shape, label]) => (
          <span key={shape}>
            <i data-shape={shape} /> {label}
          </span>
        ))}
      </figcaption>
    </figure>
  );
}
