/** Real etcd clusters of one member, and their keys. */

import type { Installation } from "./installation";
import { WEB } from "./server";
import { run, sandboxSetting } from "./shell";

/** The newest 3.5 that the sandbox has. Older ones cannot be recorded. */
export function recordableVersion(): string {
  const versions = sandboxSetting("SANDBOX_ETCD_VERSIONS").split(/\s+/);
  const patches = versions.filter((version) => version.startsWith("3.5."));
  return (
    patches
      .sort((one, other) => one.localeCompare(other, "en", { numeric: true }))
      .at(-1) ?? ""
  );
}

const etcdctlOn = (namespace: string, name: string, ...args: string[]) =>
  run(`${WEB}/../dev/etcdctl`, [namespace, name, ...args]);

/** While the cluster does not answer, it gives the error, so that it can be polled. */
export const valueIn = (namespace: string, name: string, key: string) =>
  etcdctlOn(namespace, name, "get", key, "--print-value-only").catch(String);

export async function runningCluster(
  tapestry: Installation,
  namespace: string,
  name: string,
  spec: object = {},
) {
  const path = `/namespaces/${namespace}/etcdclusters/${name}`;
  await tapestry.done("PUT", path, {
    spec: { size: 1, version: recordableVersion(), ...spec },
  });
  const etcdctl = (...args: string[]) => etcdctlOn(namespace, name, ...args);
  const valueAt = (key: string) => valueIn(namespace, name, key);
  return { path, etcdctl, valueAt };
}
