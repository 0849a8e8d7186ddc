/** A made-up installation with one of everything, much of it in trouble. */

import type { Page } from "@playwright/test";
import type { Operation, Schemas } from "../../src/api/types";
import {
  backup,
  binding,
  cluster,
  condition,
  hoursAgo,
  type MockLists,
  member,
  mockApi,
  resourceHeader,
} from "./mockApi";

const ready = (message: string) => ({
  phase: "Ready",
  conditions: [condition("Ready", true, message)],
});

function stalled(message: string, reason: string) {
  const conditions = [
    condition("Ready", false, message, reason),
    condition("Stalled", true, message, reason),
  ];
  return { phase: "Failed", conditions };
}

export const target = {
  kind: "EtcdCluster",
  namespace: "shop",
  name: "orders",
};

export const scaling: Operation = {
  id: "1",
  verb: "update",
  target,
  actor: "alice",
  state: "Running",
  message: "size 3 → 5: the learner orders-4 is catching up",
  changes: [{ pointer: "/spec/size", old: 3, new: 5 }],
  progress: { done: 4, total: 5, unit: "members" },
  createdAt: hoursAgo(0.02),
  updatedAt: hoursAgo(0),
};

const NO_QUORUM = "only 1 of 3 members answers";

const clusters = [
  cluster("carts", { quotaBytes: 3.4e8 }),
  cluster(
    "orders",
    {
      phase: "Scaling",
      readyReplicas: 4,
      revision: 90_210,
      clientEndpoints: ["https://orders-client.shop.svc:2379"],
      caRotation: { stage: "Trusted", staged: true },
      retiredClaims: [
        { name: "orders-7", reason: "Restore", until: hoursAgo(-20) },
      ],
      members: ["Follower", "Leader", "Follower", "Follower", "Learner"].map(
        (role, n) => member("orders", n, role),
      ),
      conditions: [
        condition("Available", true, "the cluster has quorum"),
        condition("Progressing", true, "the learner orders-4 is catching up"),
        condition("BackedUp", true, "the newest good backup is nightly-1"),
      ],
    },
    { size: 5, security: { auth: { enabled: true } } },
  ),
  cluster("stock", {
    phase: "Failed",
    readyReplicas: 0,
    survivor: "stock-1",
    members: [0, 1, 2].map((n) =>
      member("stock", n, "Unknown", { message: "its pod finds no node" }),
    ),
    conditions: [
      condition("Available", false, NO_QUORUM, "QuorumLost"),
      ...stalled(NO_QUORUM, "QuorumLost").conditions,
    ],
  }),
  cluster("users", {
    ...stalled("the revision fell from 900 to 412", "DataWentBack"),
    choices: [{ id: "older", description: "go on with the older data" }],
  }),
];

const run = (day: number) =>
  backup(
    `nightly-${day}`,
    {},
    {
      phase: "Completed",
      startTime: hoursAgo(24 * day - 12),
      backupSize: 9e7 / day,
      etcdRevision: 81_920,
      storagePath: `s3://backups/shop/orders/nightly-${day}.db`,
      conditions: [condition("Verified", true, "it restores")],
    },
    { "tapestry.io/schedule": "nightly", "tapestry.io/schedule-id": "1" },
  );

const backups = [
  backup(
    "nightly",
    { schedule: "0 2 * * *", timeZone: "Asia/Kolkata", continuous: {} },
    {
      phase: "Scheduled",
      scheduleID: "1",
      lastSuccessTime: hoursAgo(12),
      nextRunTime: hoursAgo(-12),
      upcomingRuns: [-12, -36].map(hoursAgo),
      windows: [
        {
          firstTime: hoursAgo(84),
          lastTime: hoursAgo(44),
          lastRevision: 700,
          timeline: "a1",
        },
        { firstTime: hoursAgo(36), lastTime: hoursAgo(0.01) },
      ],
      conditions: ["Ready", "Archiving", "Recoverable"].map((type) =>
        condition(type, true, "the log is being written"),
      ),
    },
  ),
  ...[1, 2, 3, 4].map(run),
  backup(
    "by-hand",
    { clusterName: "carts" },
    stalled("the bucket refused the keys", "BackupFailed"),
  ),
];

export const restore = (
  name: string,
  status: Schemas["EtcdRestoreStatus"],
) => ({
  ...resourceHeader("EtcdRestore", name, "shop"),
  spec: {
    clusterName: "orders",
    restoreType: "Replace" as const,
    backupName: "nightly-1",
  },
  status: { startTime: hoursAgo(4), ...status },
});

const lending = {
  ...ready("the cluster is bound"),
  nodeCount: 1,
  podCount: 2,
  pods: { namespaces: ["shop"], storageClasses: ["ssd"] },
  capacity: {
    lent: { cpu: "12", memory: "48Gi" },
    used: { cpu: "10500m", memory: "6Gi" },
  },
};

const pod = {
  namespace: "shop",
  node: "vnode-1",
  requests: { cpu: "250m", memory: "512Mi" },
  restarts: 0,
};
const bucket = {
  storageType: "S3" as const,
  s3: { bucket: "backups", credentialsSecret: "keys" },
};

export const WORLD: MockLists = {
  etcdclusters: clusters,
  etcdbackups: backups,
  etcdrestores: [
    restore("rewind", {
      phase: "Completed",
      completionTime: hoursAgo(3.9),
      restoredCluster: "orders",
      undoClaim: "orders-7",
    }),
    restore("waits", {
      phase: "Running",
      conditions: [
        condition("Ready", false, "fetching the snapshot", "Restoring"),
      ],
    }),
  ],
  etcdusers: [
    {
      ...resourceHeader("EtcdUser", "carts", "shop"),
      spec: {
        clusterName: "orders",
        authentication: "Certificate",
        grants: [{ prefix: "/carts/", access: "ReadWrite" }],
      },
      status: {
        ...ready("etcd has the account"),
        secretName: "carts-credentials",
      },
    },
  ],
  clusterbindings: [
    binding("edge", {
      phase: "Failed",
      conditions: [
        condition(
          "Connected",
          false,
          "the cluster refuses the credential",
          "Unauthorized",
        ),
      ],
    }),
    binding("lender", lending),
  ],
  backupstores: [
    {
      ...resourceHeader("BackupStore", "main"),
      spec: bucket,
      status: stalled("the bucket does not exist", "StoreRefused"),
    },
  ],
  tenantpolicies: [
    {
      ...resourceHeader("TenantPolicy", "standard"),
      spec: {
        namespaces: ["shop"],
        limits: { clusters: 5, storage: "200Gi" },
        clusterDefaults: { storage: { size: "4Gi" } },
      },
      status: ready("the policy is in force"),
    },
  ],
  operations: [scaling],
  events: [
    {
      id: "1",
      target,
      type: "Normal",
      reason: "AddingMember",
      message: "orders-4 has joined",
      createdAt: hoursAgo(0.01),
    },
  ],
  audit: [
    {
      id: "1",
      outcome: "CredentialsRead",
      action: "getEtcdClusterCredentials",
      actor: "bob",
      target,
      count: 2,
      createdAt: hoursAgo(2),
      updatedAt: hoursAgo(1),
    },
  ],
  namespaces: [{ name: "shop", editable: true }],
  secrets: [
    {
      metadata: resourceHeader("Secret", "keys", "shop").metadata,
      keys: ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"],
    },
  ],
  pods: [
    { ...pod, name: "web-0", phase: "Running", ready: true },
    {
      ...pod,
      name: "web-1",
      phase: "Pending",
      ready: false,
      reason: "OutOfCapacity",
      message: "the node has no room",
    },
  ],
};

function figuresOf(
  name: string,
  index: number,
  reading: number,
): Schemas["MemberDiagnostics"] {
  const wave = 2 + Math.sin(reading + index);
  const latency = {
    p50Ms: 1,
    p99Ms: index === 2 ? 60 * wave : 4 * wave,
    recent: true,
  };
  return {
    name,
    fsync: latency,
    commit: latency,
    peers: [{ name: "orders-0", ...latency }],
    writesPerSecond: 120 * wave,
    readsPerSecond: 300 * wave,
    leaderChanges: 1,
    memoryBytes: 2e8,
    dbSize: 3e8,
    quotaBytes: 2 ** 30,
  };
}

export async function mockWorld(page: Page) {
  await mockApi(page, WORLD);
  let readings = 0;
  await page.route("**/diagnostics?*", (route) => {
    readings += 1;
    const members = [0, 1, 2].map((index) =>
      figuresOf(`orders-${index}`, index, readings),
    );
    const findings = [
      {
        reason: "SlowDisk",
        member: "orders-2",
        message: "the disk of member orders-2 is slow",
      },
    ];
    return route.fulfill({ json: { members, findings } });
  });
  await page.route("**/logs?*", (route) =>
    route.fulfill({
      json: {
        lines: ['{"level":"info","msg":"ready to serve client requests"}'],
      },
    }),
  );
  const resources = [
    { name: "clusters", used: "4", limit: "5" },
    { name: "members", used: "14" },
    { name: "storage", used: "140Gi", limit: "200Gi" },
    { name: "backups", used: "6" },
  ];
  await page.route("**/usage", (route) =>
    route.fulfill({ json: { resources, policies: [{ name: "standard" }] } }),
  );
}
