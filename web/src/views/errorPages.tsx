/**
 * The pages for a URL that names nothing, or nothing that the caller may see.
 */

import { Button } from "@mantine/core";
import { Lock, type LucideIcon, SearchX } from "lucide-react";
import { useEffect } from "react";
import { Link } from "react-router";
import type { Target } from "../api/types";
import { isUnfinished, keyOf, nounOf, sameTarget } from "../lib/resources";
import { useDialog } from "../lib/urlState";
import { useCache } from "../live/FeedProvider";
import { PageHeader } from "../ui/layout";
import { Empty, Loading } from "../ui/states";

function ErrorPage({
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

export const PageNotFound = () => (
  <ErrorPage heading="Not found" icon={SearchX} title="There is no such page">
    Check the address.
  </ErrorPage>
);

export const NotAllowed = ({ needs }: { needs: string }) => (
  <ErrorPage
    heading="Not allowed"
    icon={Lock}
    title="Your role does not allow this"
  >
    {`It needs ${needs}.`}
  </ErrorPage>
);

export const NotAnEditor = ({ namespace }: { namespace?: string }) => (
  <NotAllowed
    needs={`the role admin, or editor of ${namespace || "a namespace"}`}
  />
);

export function MissingResource({ target }: { target: Target }) {
  const cache = useCache();
  const dialog = useDialog();
  // A dialog must not open by itself on a later resource of this name.
  useEffect(() => {
    if (dialog.name) dialog.close();
  });
  const operations = [...cache.operations.values()].filter((operation) =>
    sameTarget(operation.target, target),
  );

  // A create is answered a moment before the feed brings the resource.
  const isBeingCreated = operations.some(
    (operation) => operation.verb === "create" && isUnfinished(operation),
  );
  if (isBeingCreated) return <Loading rows={6} />;

  const what = `${nounOf(target.kind)} ${keyOf(target)}`;
  const wasDeleted = operations.some(
    (operation) => operation.verb === "delete",
  );
  if (wasDeleted) {
    return (
      <ErrorPage
        heading="Deleted"
        icon={SearchX}
        title={`The ${what} has been deleted`}
      >
        Its history stays under Activity.
      </ErrorPage>
    );
  }

  return (
    <ErrorPage heading="Not found" icon={SearchX} title={`There is no ${what}`}>
      It may have been deleted, or belong to a namespace that you cannot see.
    </ErrorPage>
  );
}
