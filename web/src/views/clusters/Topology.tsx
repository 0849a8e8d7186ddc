import { Crown } from "lucide-react";
import type { Member } from "../../api/types";
import { quorumOf } from "../../lib/clusters";
import type { DisplayStatus } from "../../lib/resources";

export function roleOf({ role, ready }: Member): DisplayStatus {
  if (role === "Learner") return { tone: "neutral", label: role };
  if (!ready) return { tone: "warning", label: "Not ready" };
  return { tone: role === "Leader" ? "busy" : "good", label: role };
}

const isVoting = (member: Member) => member.ready && member.role !== "Learner";

const CENTRE = 130;
const RING_RADIUS = 88;

/**
 * The members on a ring, with a line from the leader to each one that it
 * replicates to.
 */
export function Topology({ members }: { members: Member[] }) {
  const leaderIndex = members.findIndex((member) => member.role === "Leader");
  const radius = members.length > 7 ? 25 : 32;
  const placed = members.map((member, index) => {
    // The leader is at the top.
    const stepsFromTop = index - Math.max(leaderIndex, 0);
    const angle = (2 * Math.PI * stepsFromTop) / members.length;
    const reach = members.length === 1 ? 0 : RING_RADIUS;
    return {
      member,
      x: CENTRE + reach * Math.sin(angle),
      y: CENTRE - reach * Math.cos(angle),
    };
  });
  const leader = placed[leaderIndex];
  const heights = placed.map(({ y }) => y);
  const top = Math.min(...heights) - radius - 20;
  const bottom = Math.max(...heights) + radius + 12;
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
              data-tone={roleOf(member).tone}
              data-voting={isVoting(member)}
            >
              <line x1={leader.x} y1={leader.y} x2={x} y2={y} />
            </g>
          ))}
        {placed.map(({ member, x, y }) => (
          <g
            key={member.name}
            transform={`translate(${x} ${y})`}
            data-tone={roleOf(member).tone}
            data-voting={isVoting(member)}
          >
            <circle r={radius} />
            {member.role === "Leader" && (
              <Crown x={-8} y={-radius - 18} size={16} />
            )}
            <text y={-6}>{member.name.split("-").at(-1)}</text>
            <text y={9} className="role">
              {roleOf(member).label}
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
