/** Views for a URL that leads nowhere. */

import { Button } from "@mantine/core";
import { Lock, type LucideIcon, SearchX } from "lucide-react";
import { Link } from "react-router";
import type { Target } from "../api/types";
import { isUnfinished, keyOf, nounOf, sameTarget } from "../lib/resources";
import { useWorld } from "../live/FeedProvider";
import { PageHeader } from "../ui/layout";
import { Empty, Loading } from "../ui/states";

function DeadEnd({
  heading,
  icon,
  title,
  children,
}: {
  heading: string;
  icon: LucideIcon;
  title: string;
  children: string;
}) {
  const home = (
    <Button component={Link} to="/" variant="default">
      Go to the overview
    </Button>
  );
  return (
    <>
      <PageHeader title={heading} />
      <div className="panel">
        <Empty icon={icon} title={title} action={home}>
          {children}
        </Empty>
      </div>
    </>
  );
}

export const NoSuchView = () => (
  <DeadEnd heading="Not found" icon={SearchX} title="There is no such page">
    Check the address.
  </DeadEnd>
);

export const NotAllowed = ({ needs }: { needs: string }) => (
  <DeadEnd
    heading="Not allowed"
    icon={Lock}
    title="Your role does not allow this"
  >
    {`It needs ${needs}.`}
  </DeadEnd>
);

export function Missing({ target }: { target: Target }) {
  const operations = [...useWorld().operations.values()].filter((operation) =>
    sameTarget(operation.target, target),
  );
  // A create is answered a moment before the feed brings the resource.
  if (
    operations.some(
      (operation) => operation.verb === "create" && isUnfinished(operation),
    )
  )
    return <Loading rows={6} />;
  const what = `${nounOf(target.kind)} ${keyOf(target)}`;
  return operations.some((operation) => operation.verb === "delete") ? (
    <DeadEnd
      heading="Deleted"
      icon={SearchX}
      title={`The ${what} has been deleted`}
    >
      Its history stays under Activity.
    </DeadEnd>
  ) : (
    <DeadEnd heading="Not found" icon={SearchX} title={`There is no ${what}`}>
      It may have been deleted, or belong to a namespace that you cannot see.
    </DeadEnd>
  );
}
