import { useNamespaces } from "../api/queries";
import { useCaller } from "../auth/caller";
import { COMMON } from "../fields/common";
import { Input } from "./Input";

/** The namespaces in which the caller may make things. */
export function useEditableNamespaces(): string[] {
  const { isAdmin, roles } = useCaller();
  const listed = useNamespaces().data ?? [];
  if (isAdmin) return listed.map(({ name }) => name);
  return roles
    .filter((role) => role.endsWith(":editor"))
    .map((role) => role.replace(":editor", ""));
}

/** An administrator may name a new one. */
export function NamespaceInput() {
  const { isAdmin } = useCaller();
  const options = useEditableNamespaces();
  if (!isAdmin)
    return (
      <Input field={COMMON.namespace} control="choice" options={options} />
    );
  return (
    <Input
      field={COMMON.namespace}
      options={options}
      help="A new one is made on first use."
    />
  );
}
