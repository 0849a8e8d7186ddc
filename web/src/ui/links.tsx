/** Links that look like buttons. */

import { Button, type ButtonProps } from "@mantine/core";
import { Plus } from "lucide-react";
import { Link } from "react-router";

export function LinkButton(
  props: ButtonProps & { to: string; "aria-label"?: string },
) {
  return <Button component={Link} variant="default" {...props} />;
}

/** Leads to the form that makes what a page lists. */
export function CreateButton({
  to,
  children,
}: {
  to: string;
  children: string;
}) {
  return (
    <LinkButton to={to} variant="filled" leftSection={<Plus size={16} />}>
      {children}
    </LinkButton>
  );
}
