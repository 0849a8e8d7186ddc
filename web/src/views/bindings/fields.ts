/** What the forms of a binding share. */

export const POINTERS = {
  name: "/metadata/name",
  kubeconfig: "/kubeconfig",
  context: "/spec/context",
  mountNamespace: "/spec/mountNamespace",
  nodeSelector: "/spec/nodeSelector",
  allowedNamespaces: "/spec/allowedNamespaces",
};

export const NODE_SELECTOR = {
  label: "Node selector",
  description:
    "Mirror only the nodes with these labels, such as pool=edge. Empty for all.",
};

export const ALLOWED_NAMESPACES = {
  label: "Allowed namespaces",
  description:
    "The namespaces that may place etcd there, or * for all. Empty for none.",
};
