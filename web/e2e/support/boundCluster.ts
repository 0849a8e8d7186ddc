/**
 * A second Kubernetes API server in the sandbox, with made-up nodes, for tests
 * to bind.
 */

import { readFile } from "node:fs/promises";
import { run, sandbox } from "./shell";

function nodeAndDrivers(name: string, zone: string) {
  const now = new Date().toISOString().replace(/\.\d+/, "");
  const resources = { cpu: "8", memory: "32Gi", pods: "110" };
  const status = {
    capacity: resources,
    allocatable: resources,
    nodeInfo: {
      operatingSystem: "linux",
      architecture: "amd64",
      kubeletVersion: "v1.34.3",
    },
    conditions: [
      {
        type: "Ready",
        status: "True",
        reason: "KubeletReady",
        lastHeartbeatTime: now,
        lastTransitionTime: now,
      },
    ],
  };
  const drivers = [
    { name: "disk.csi.example.com", nodeID: name, allocatable: { count: 16 } },
  ];

  return [
    {
      apiVersion: "v1",
      kind: "Node",
      metadata: { name, labels: { "topology.kubernetes.io/zone": zone } },
      status,
    },
    {
      apiVersion: "storage.k8s.io/v1",
      kind: "CSINode",
      metadata: { name },
      spec: { drivers },
    },
  ];
}

/**
 * Starts a cluster to bind, with the nodes NAME-1 to NAME-3, and gives its
 * kubeconfig.
 */
export async function startBoundCluster(name: string): Promise<string> {
  const path = await sandbox("cluster", name);
  const nodes = [1, 2, 3].flatMap((n) =>
    nodeAndDrivers(`${name}-${n}`, `zone-${n}`),
  );
  const items = [
    { apiVersion: "v1", kind: "Namespace", metadata: { name: "tapestry" } },
    ...nodes,
  ];
  await run(
    "kubectl",
    ["--kubeconfig", path, "create", "--validate=false", "-f", "-"],
    {
      input: JSON.stringify({ apiVersion: "v1", kind: "List", items }),
    },
  );
  return readFile(path, "utf8");
}

export const stopBoundCluster = (name: string) =>
  sandbox("signal", name, "KILL");
