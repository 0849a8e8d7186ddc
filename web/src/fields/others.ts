/** The fields of bindings, restores, users and policies. */

import { COMMON } from "./common";
import {
  bytes,
  choice,
  cores,
  count,
  flag,
  labels,
  list,
  moment,
  text,
} from "./field";

export const BINDING = {
  kubeconfig: text("/kubeconfig", "Kubeconfig", {
    required: true,
    control: "area",
    parse: (typed) => (typed.trim() ? typed : undefined),
  }),
  context: choice("/spec/context", "Context", []),
  mountNamespace: text("/spec/mountNamespace", "Mount namespace", {
    required: true,
    help: "Where Tapestry puts etcd in the bound cluster. It must exist there.",
  }),
  nodeSelector: labels("/spec/nodeSelector", "Node selector", {
    help: "Mirror only the nodes with these labels, such as pool=edge. Empty for all.",
  }),
  allowedNamespaces: {
    ...COMMON.allowedNamespaces,
    help: "The namespaces that may place etcd there, or * for all. Empty for none.",
  },
  mirror: flag("/spec/mirror/enabled", "Mirror the nodes", {
    off: false,
    isOnByDefault: true,
  }),
  maxNodes: count("/spec/mirror/maxNodes", "Most nodes to mirror", {
    help: "Empty for no limit.",
  }),
  podNamespaces: list("/spec/pods/namespaces", "Namespaces that may run pods"),
  lentCpu: text("/spec/pods/limits/cpu", "CPU to lend of each node", {
    help: "Such as 4, or 50%.",
  }),
  lentMemory: text("/spec/pods/limits/memory", "Memory to lend of each node", {
    help: "Such as 16Gi, or 50%.",
  }),
};

export const RESTORE = {
  claim: text("/spec/claimName", "Volume", {
    required: true,
    help: "The name of its PersistentVolumeClaim.",
  }),
  object: text("/spec/location/object", "Object", {
    required: true,
    help: "The snapshot's key below the folder. For a log of writes, its folder: NAMESPACE/CLUSTER.",
  }),
  time: moment("/spec/target/time", "Moment", { required: true }),
  revision: count("/spec/target/revision", "Revision", { required: true }),
  timeline: text("/spec/target/timeline", "Timeline", {
    help: "Needed only if the log has several.",
  }),
  prefixes: text("/spec/prefixes", "Prefixes", {
    required: true,
    control: "area",
    help: "One to a line, such as /shop/carts/.",
    format: (value) => (Array.isArray(value) ? value.join("\n") : ""),
    parse: (typed) => {
      const lines = typed.split("\n").map((line) => line.trim());
      return typed.trim() ? lines.filter(Boolean) : undefined;
    },
  }),
  dropLeases: flag("/spec/leases", "Leave out the keys that have a lease", {
    on: "Drop",
    help: "Such as old locks and leaders.",
  }),
  identitySecret: text("/spec/identitySecret", "Secret with the private key", {
    help: "For encrypted data. Its key is identity.",
  }),
  skipHashCheck: flag("/spec/skipHashCheck", "The file has no checksum", {
    help: "As a copy of member/snap/db has none.",
  }),
  rollback: flag("/spec/allowRevisionRollback", "Let the revision go back", {
    help: "This version of etcd cannot raise it. Restart every client afterwards.",
  }),
};

export const USER = {
  authentication: choice(
    "/spec/authentication",
    "Signs in with",
    [
      {
        value: "Certificate",
        label: "A certificate, for clients that speak gRPC",
      },
      { value: "Password", label: "A password, for etcd's JSON gateway" },
    ],
    { help: "It cannot change later." },
  ),
  grants: text("/spec/grants", "Grants", {
    format: (value) => JSON.stringify(value ?? []),
    parse: (typed) => JSON.parse(typed),
  }),
  format: choice("/spec/secret/format", "Add settings for", [
    { value: "", label: "No program" },
    { value: "KubeAPIServer", label: "kube-apiserver" },
    "Patroni",
    "APISIX",
  ]),
  external: flag(
    "/spec/secret/external",
    "The program runs outside the Kubernetes cluster",
  ),
};

export const POLICY = {
  namespaces: list("/spec/namespaces", "Namespaces", {
    required: true,
    help: "A final * stands for any ending. The policy holds for each on its own.",
  }),
  clusters: count("/spec/limits/clusters", "Most clusters"),
  members: count("/spec/limits/members", "Most members"),
  storage: bytes("/spec/limits/storage", "Most storage"),
  cpu: cores("/spec/limits/cpu", "Most CPU", { warn: undefined }),
  memory: bytes("/spec/limits/memory", "Most memory"),
  backups: count("/spec/limits/backups", "Most backups"),
  secrets: count("/spec/limits/secrets", "Most Secrets"),
  users: count("/spec/limits/users", "Most users"),
  minimumVersion: text("/spec/allowed/minimumVersion", "Oldest etcd version"),
  storageClasses: list("/spec/allowed/storageClasses", "Storage classes", {
    help: "Empty for any.",
  }),
  serviceTypes: list("/spec/allowed/serviceTypes", "Service types", {
    help: "Of ClusterIP, NodePort and LoadBalancer. Empty for any.",
  }),
  requireTls: flag("/spec/allowed/requireTLS", "Require TLS"),
};
