import { Crown } from "lucide-react";
import type { Member } from "../../api/types";
import { quorumOf } from "../../lib/clusters";
import type { Tone } from "../../lib/resources";

export function roleOf({ role, ready }: Member): [Tone, string] {
  if (role === "Learner") return ["neutral", role];
  if (!ready) return ["warning", "Not ready"];
  return [role === "Leader" ? "busy" : "good", role];
}

const [CENTRE, ORBIT] = [130, 88];

/** The members on a ring, with a line from the leader to each one that it replicates to. */
export function Topology({ members }: { members: Member[] }) {
  const leaderAt = members.findIndex((member) => member.role === "Leader");
  const radius = members.length > 7 ? 25 : 32;
  const placed = members.map((member, index) => {
    const angle =
      (2 * Math.PI * (index - Math.max(leaderAt, 0))) / members.length;
    const reach = members.length === 1 ? 0 : ORBIT;
    return {
      member,
      x: CENTRE + reach * Math.sin(angle),
      y: CENTRE - reach * Math.cos(angle),
    };
  });
  const leader = placed[leaderAt];
  const heights = placed.map(({ y }) => y);
  const [top, bottom] = [
    Math.min(...heights) - radius - 20,
    Math.max(...heights) + radius + 12,
  ];
  const voters = members.filter((member) => member.role !== "Learner");
  return (
    <figure className="topology">
      <svg
        viewBox={`0 ${top} ${2 * CENTRE} ${bottom - top}`}
        role="img"
        aria-label={leader ? `${leader.member.name} leads` : "No member leads"}
      >
        {leader &&
          placed.map(({ member, x, y }) => (
            <g
              key={member.name}
              data-tone={roleOf(member)[0]}
              data-voting={member.ready && member.role !== "Learner"}
            >
              <line x1={leader.x} y1={leader.y} x2={x} y2={y} />
            </g>
          ))}
        {placed.map(({ member, x, y }) => (
          <g
            key={member.name}
            transform={`translate(${x} ${y})`}
            data-tone={roleOf(member)[0]}
            data-voting={member.ready && member.role !== "Learner"}
          >
            <circle r={radius} />
            {member.role === "Leader" && (
              <Crown x={-8} y={-radius - 18} size={16} />
            )}
            <text y={-6}>{member.name.split("-").at(-1)}</text>
            <text y={9} className="role">
              {roleOf(member)[1]}
            </text>
          </g>
        ))}
      </svg>
      <figcaption className="muted small">
        {voters.filter((member) => member.ready).length} of {voters.length}{" "}
        voting members serve. Quorum needs {quorumOf(voters.length)}.
      </figcaption>
    </figure>
  );
}
