/** Made-up replies, for states that are slow or hard to bring about. */

import type { Page } from "@playwright/test";
import type {
  AuditEntry,
  Backup,
  BackupStore,
  Binding,
  Cluster,
  Event,
  Member,
  MirroredNode,
  Operation,
  Policy,
  Restore,
  Schemas,
  User,
} from "../../src/api/types";

export const hoursAgo = (hours: number) =>
  new Date(Date.now() - hours * 3_600_000).toISOString();

export const condition = (
  type: string,
  holds: boolean,
  message: string,
  reason = type,
) => ({
  type,
  status: holds ? "True" : "False",
  reason,
  message,
  lastTransitionTime: hoursAgo(1),
});

export function resourceHeader(
  kind: string,
  name: string,
  namespace?: string,
  labels: Record<string, string> = {},
) {
  const metadata = {
    name,
    namespace,
    id: kind + name,
    origin: "api" as const,
    generation: 1,
    labels,
    annotations: {},
    creationTimestamp: hoursAgo(200),
  };
  return { apiVersion: "v1", kind, metadata };
}

export function member(
  cluster: string,
  n: number,
  role: string,
  rest: Partial<Member> = {},
): Member {
  const name = `${cluster}-${n}`;
  const placement = {
    podName: name,
    claimName: name,
    clientURL: "",
    peerURL: "",
    nodeName: `node-${n}`,
  };

  return {
    name,
    role,
    ready: role === "Leader" || role === "Follower",
    version: "3.5.30",
    dbSize: 3e8,
    dbSizeInUse: 2e8,
    ...placement,
    ...rest,
  };
}

export const cluster = (
  name: string,
  status: Cluster["status"] = {},
  spec: Cluster["spec"] = {},
): Cluster => ({
  ...resourceHeader("EtcdCluster", name, "shop"),
  spec: { size: 3, version: "3.5.30", storage: { size: "10Gi" }, ...spec },
  status: {
    phase: "Running",
    clusterID: "5f1c9a7e",
    version: "3.5.30",
    readyReplicas: 3,
    quotaBytes: 2 ** 32,
    lastBackupTime: hoursAgo(3),
    members: ["Leader", "Follower", "Follower"].map((role, n) =>
      member(name, n, role),
    ),
    ...status,
  },
});

export const binding = (name: string, status: Binding["status"]): Binding => ({
  ...resourceHeader("ClusterBinding", name),
  spec: { mountNamespace: "tapestry" },
  status,
});

export const backup = (
  name: string,
  spec: Partial<Backup["spec"]>,
  status: Backup["status"],
  labels?: Record<string, string>,
): Backup => ({
  ...resourceHeader("EtcdBackup", name, "shop", labels),
  spec: {
    clusterName: "orders",
    storageType: "S3",
    s3: { bucket: "backups" },
    ...spec,
  },
  status,
});

/** By the last segment of a list's path. */
export interface MockLists {
  clusterbindings?: Binding[];
  etcdclusters?: Cluster[];
  etcdbackups?: Backup[];
  etcdrestores?: Restore[];
  etcdusers?: User[];
  backupstores?: BackupStore[];
  tenantpolicies?: Policy[];
  operations?: Operation[];
  events?: Event[];
  audit?: AuditEntry[];
  nodes?: MirroredNode[];
  pods?: Schemas["LentPod"][];
  namespaces?: Schemas["Namespace"][];
  secrets?: Schemas["Secret"][];
  objects?: Schemas["StoredSnapshot"][];
}

const LISTS =
  /\/api\/v1\/(.*\/)?(clusterbindings|etcd\w+|backupstores|tenantpolicies|operations|events|audit|nodes|pods|namespaces|secrets|objects)(\?|$)/;

/** Answers the API's lists from `lists`, in pages. The feed stays silent. */
export async function mockApi(page: Page, lists: MockLists) {
  await page.route("**/api/v1/changes?*", (route) => {
    // As the server ends a long-poll that has no changes. By then the page may
    // be gone.
    const endPoll = () =>
      route.fulfill({ json: { items: [], cursor: "1-1" } }).catch(() => {});
    setTimeout(endPoll, 30_000).unref();
  });
  await page.route(LISTS, (route) => {
    const { pathname, searchParams } = new URL(route.request().url());
    const listName = pathname.split("/").at(-1) as keyof MockLists;
    const all = lists[listName] ?? [];
    const state = searchParams.get("state");
    const wanted = all.filter(
      (item) => state === null || ("state" in item && item.state === state),
    );

    const start = Number(searchParams.get("pageToken"));
    // As when its rows are large, a page of resources ends early.
    const size = listName.startsWith("etcd")
      ? 2
      : Number(searchParams.get("pageSize") ?? all.length);
    const end = start + size;
    const items = wanted.slice(start, end);
    const nextPageToken = end < wanted.length ? String(end) : undefined;
    return route.fulfill({
      json: { items, cursor: "1-1", nextPageToken, windows: [] },
    });
  });
}
