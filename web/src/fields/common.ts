/** The fields that several kinds have. */

import { choice, list, text } from "./field";

export const NAMESPACE_NAME = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
const SECRET_NAME = /^[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?$/;

/** For a name that is part of a URL, where a bad one would be a 404. */
const nameParser = (form: RegExp, example: string) => (typed: string) => {
  const name = typed.trim();
  if (name && !form.test(name)) {
    throw new Error(`use lower-case letters, digits and '-', as in ${example}`);
  }
  return name || undefined;
};

export const parseSecretName = nameParser(SECRET_NAME, "backup-keys");

export const COMMON = {
  name: text("/metadata/name", "Name", {
    required: true,
    help: "Lower-case letters, digits and '-'.",
  }),
  namespace: text("/metadata/namespace", "Namespace", {
    required: true,
    parse: nameParser(NAMESPACE_NAME, "team-a"),
  }),
  cluster: choice("/spec/clusterName", "Cluster", [], { required: true }),
  allowedNamespaces: list("/spec/allowedNamespaces", "Allowed namespaces"),
};
