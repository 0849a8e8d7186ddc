import { Link } from "react-router";
import { pathOf } from "../../lib/resources";

/** People can choose their names, so the subject is at hand too. */
export function Actor({
  actor,
  actorName,
}: {
  actor: string;
  actorName?: string;
}) {
  return (
    <Link
      className="muted"
      to={pathOf(["activity"], { actor })}
      title={`All that ${actor} did`}
    >
      {actorName ?? actor}
    </Link>
  );
}
