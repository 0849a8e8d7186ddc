/** The sandbox's second full cluster, which runs the host's pods. */

import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { WEB } from "./server";
import { run, sandbox } from "./shell";

const shipped = (file: string) =>
  readFile(resolve(WEB, "../deploy", file), "utf8");

/**
 * Starts the lender, and lends the namespace to the binding with the shipped
 * manifests. Gives a kubeconfig that has only their rights.
 */
export async function lend(
  namespace: string,
  binding: string,
): Promise<string> {
  const path = await sandbox("lender");
  const kubectl = (args: string[], input?: string) =>
    run("kubectl", ["--kubeconfig", path, ...args], { input });

  const template = await shipped("lent-namespace.yaml");
  const manifests = [
    await shipped("bound-cluster-rbac.yaml"),
    await shipped("lender-rbac.yaml"),
    template.replaceAll("team-a", namespace).replaceAll("my-cluster", binding),
  ];
  for (const manifest of manifests) {
    await kubectl(["apply", "-f", "-"], manifest);
  }

  const token = await kubectl([
    "--namespace=tapestry",
    "create",
    "token",
    "tapestry",
  ]);
  const kubeconfig = JSON.parse(await readFile(path, "utf8"));
  kubeconfig.users[0].user = { token };
  return JSON.stringify(kubeconfig);
}

/** Makes a pod on the host that asks for the binding's virtual Nodes. */
export function startLentPod(
  namespace: string,
  name: string,
  binding: string,
  requests: Record<string, string>,
) {
  const pod = {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { namespace, name },
    spec: {
      nodeSelector: { "tapestry.io/cluster-binding": binding },
      tolerations: [{ key: "tapestry.io/vnode", operator: "Exists" }],
      terminationGracePeriodSeconds: 1,
      containers: [
        {
          name: "main",
          image: "sandbox.local/pause:1",
          resources: { requests },
        },
      ],
    },
  };
  return run("kubectl", ["create", "-f", "-"], { input: JSON.stringify(pod) });
}
