import { SIZES } from "../lib/clusters";
import { bytes, choice, cores, count, flag, labels, list, text } from "./field";

export const CLUSTER = {
  size: count("/spec/size", "Members", { control: "choice", options: SIZES }),
  version: text("/spec/version", "etcd version"),
  volume: bytes("/spec/storage/size", "Volume size", {
    required: true,
    help: "For each member. Once it holds data, it can only grow.",
  }),
  storageClass: text("/spec/storage/storageClassName", "Storage class", {
    help: "Empty for the default class. It cannot change once the cluster has formed.",
  }),
  quota: bytes("/spec/storage/quota", "Database quota", {
    help: "Empty for what the volume has room for, at most 8Gi.",
  }),
  binding: choice("/spec/placement/clusterBinding", "Runs on", [], {
    help: "It cannot move later.",
  }),
  cpu: cores("/spec/resources/requests/cpu", "CPU request", {
    help: "Such as 500m.",
  }),
  memory: bytes("/spec/resources/requests/memory", "Memory request", {
    help: "Such as 1Gi.",
  }),
  cpuLimit: cores("/spec/resources/limits/cpu", "CPU limit"),
  memoryLimit: bytes("/spec/resources/limits/memory", "Memory limit"),
  nodeSelector: labels("/spec/pod/nodeSelector", "Node selector", {
    help: "Such as disk=ssd, pool=etcd.",
  }),
  spread: flag("/spec/pod/antiAffinity", "Never put two members on one node", {
    on: "Required",
    off: "Preferred",
  }),
  service: choice(
    "/spec/service/type",
    "Clients connect",
    [
      { value: "ClusterIP", label: "Only inside Kubernetes" },
      { value: "NodePort", label: "Through a NodePort" },
      { value: "LoadBalancer", label: "Through a load balancer" },
    ],
    { format: (value) => String(value ?? "ClusterIP") },
  ),
  tls: flag("/spec/security/tls/enabled", "Mutual TLS", {
    off: false,
    isOnByDefault: true,
    help: "Without it, all who can reach the cluster can read and write. It cannot change later.",
  }),
  extraNames: list(
    "/spec/security/tls/extraSANs",
    "More names for the certificate",
    {
      help: "Host names or addresses, with commas between.",
    },
  ),
  auth: flag("/spec/security/auth/enabled", "Authentication", {
    off: false,
    help: "Users' grants hold only while it is on. The root certificate works either way.",
  }),
  protect: flag("/spec/deletionProtection", "Protect from deletion", {
    off: false,
  }),
  retain: flag(
    "/spec/deletionPolicy",
    "Keep the volumes when the cluster is deleted",
    {
      on: "Retain",
      off: "Delete",
    },
  ),
  paused: flag("/spec/paused", "Paused"),
};
