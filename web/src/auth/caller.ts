import { createContext, useContext } from "react";
import type { Resource, Schemas } from "../api/types";

export const CallerContext = createContext<Schemas["Me"]>({
  subject: "",
  roles: [],
  defaultEtcdVersion: "",
});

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
    isTenant: !isAdmin && !me.roles.includes("viewer"),
    editsSomewhere:
      isAdmin || me.roles.some((role) => role.endsWith(":editor")),
    mayEdit,
    /**
     * The API refuses to change what kubectl made, and what is being deleted.
     */
    mayChange: ({ metadata }: Resource) =>
      mayEdit(metadata.namespace) &&
      metadata.origin === "api" &&
      !metadata.deletionTimestamp,
  };
}
