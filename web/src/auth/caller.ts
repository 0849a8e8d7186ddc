import { createContext, useContext } from "react";
import type { Schemas, Stored } from "../api/types";
import { policyOf } from "../lib/resources";

export type Me = Schemas["Me"];

export const CallerContext = createContext<Me>({
  subject: "",
  roles: [],
  defaultEtcdVersion: "",
});

/** A tenant sees only its own namespaces, and none of the platform's specs. */
export const isTenant = ({ roles }: Me) =>
  !roles.includes("admin") && !roles.includes("viewer");

/**
 * Who is signed in, and which actions to offer. The server decides what is
 * allowed.
 */
export function useCaller() {
  const me = useContext(CallerContext);
  const isAdmin = me.roles.includes("admin");

  function mayEdit(namespace?: string): boolean {
    if (isAdmin) return true;
    return namespace !== undefined && me.roles.includes(`${namespace}:editor`);
  }

  return {
    ...me,
    isAdmin,
    isTenant: isTenant(me),
    editsSomewhere:
      isAdmin || me.roles.some((role) => role.endsWith(":editor")),
    mayEdit,
    /**
     * The API refuses to change what kubectl or a policy made, and what is
     * being deleted.
     */
    mayChange: (resource: Stored) =>
      mayEdit(resource.metadata.namespace) &&
      resource.metadata.origin === "api" &&
      !policyOf(resource) &&
      !resource.metadata.deletionTimestamp,
  };
}
