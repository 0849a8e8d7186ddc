/** A small line chart of the last minutes, with a line for each member. */

import { Panel } from "../../ui/layout";

export interface Line {
  name: string;
  /** A reading with no value breaks the line. */
  points: { at: number; value?: number }[];
}

interface Props {
  title: string;
  lines: Line[];
  format: (value: number) => string;
  /** Drawn as a rule, and the scale reaches up to it. */
  limit?: { label: string; value: number };
}

const WIDTH = 400;
const HEIGHT = 100;
/** Each line has a colour and a dash of its own, up to this many. */
const STYLES = 5;
const SHORTEST_SPAN = 30_000;

function pathOf(
  { points }: Line,
  x: (at: number) => number,
  y: (value: number) => number,
): string {
  const steps = points.map(({ at, value }, index) => {
    if (value === undefined) return "";
    const place = `${x(at).toFixed(1)} ${y(value).toFixed(1)}`;
    const continues = points[index - 1]?.value !== undefined;
    // A stroke of no length shows a lone reading as a dot.
    return continues ? `L${place}` : `M${place}h0`;
  });
  return steps.join("");
}

export function Chart({ title, lines, format, limit }: Props) {
  const points = lines.flatMap((line) => line.points);
  const highest = Math.max(
    limit?.value ?? 0,
    ...points.map(({ value = 0 }) => value),
  );
  const top = highest > 0 ? highest : 1;
  const end = Math.max(...points.map(({ at }) => at));
  const start = Math.min(end - SHORTEST_SPAN, ...points.map(({ at }) => at));
  const x = (at: number) => (WIDTH * (at - start)) / (end - start);
  const y = (value: number) => HEIGHT * (1 - value / top);

  return (
    <Panel title={title}>
      <figure className="chart">
        <div className="muted small">
          {limit && limit.value === top
            ? `${limit.label}: ${format(top)}`
            : format(top)}
        </div>
        <svg
          viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
          preserveAspectRatio="none"
          role="img"
          aria-label={`${title}, over time`}
        >
          {limit && (
            <line
              className="limit"
              x2={WIDTH}
              y1={y(limit.value)}
              y2={y(limit.value)}
            />
          )}
          {lines.map((line, index) => (
            <path
              key={line.name}
              data-line={index % STYLES}
              d={pathOf(line, x, y)}
            />
          ))}
        </svg>
        <div className="track-ends muted small">
          <span>{Math.round((end - start) / 1000)} s ago</span>
          <span>Now</span>
        </div>
        <figcaption className="legend small">
          {lines.map(({ name, points }, index) => {
            const value = points.at(-1)?.value;
            return (
              <span key={name}>
                <i data-line={index % STYLES} />{" "}
                <span className="muted">{name}</span>{" "}
                <strong>{value === undefined ? "—" : format(value)}</strong>
              </span>
            );
          })}
        </figcaption>
      </figure>
    </Panel>
  );
}
