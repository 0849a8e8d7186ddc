/** What all kinds of resource have in common. */

import type {
  Backup,
  Binding,
  Cluster,
  Operation,
  Resource,
  Restore,
  Stored,
  Target,
} from "../api/types";

export type Tone = "good" | "busy" | "warning" | "bad" | "neutral";

/** A status as it is shown: its colour and its words. */
export interface DisplayStatus {
  tone: Tone;
  label: string;
}

interface Kind {
  noun: string;
  /** The first segment of its views' URLs. */
  section: string;
  /** Its collection in the API. */
  plural: string;
}

export const KINDS: Record<string, Kind> = {
  EtcdCluster: { noun: "cluster", section: "clusters", plural: "etcdclusters" },
  EtcdBackup: { noun: "backup", section: "backups", plural: "etcdbackups" },
  EtcdRestore: { noun: "restore", section: "restores", plural: "etcdrestores" },
  EtcdUser: { noun: "user", section: "users", plural: "etcdusers" },
  Secret: { noun: "Secret", section: "secrets", plural: "secrets" },
  ClusterBinding: {
    noun: "binding",
    section: "bindings",
    plural: "clusterbindings",
  },
  BackupStore: { noun: "store", section: "stores", plural: "backupstores" },
  TenantPolicy: {
    noun: "policy",
    section: "policies",
    plural: "tenantpolicies",
  },
};

export const nounOf = (kind: string) => KINDS[kind]?.noun ?? kind;

export const isCluster = (resource: Resource): resource is Cluster =>
  resource.kind === "EtcdCluster";

export const isBackup = (resource: Resource): resource is Backup =>
  resource.kind === "EtcdBackup";

export const isRestore = (resource: Resource): resource is Restore =>
  resource.kind === "EtcdRestore";

export const isBinding = (resource: Resource): resource is Binding =>
  resource.kind === "ClusterBinding";

export const keyOf = ({
  namespace,
  name,
}: {
  namespace?: string;
  name: string;
}) => (namespace ? `${namespace}/${name}` : name);

export const targetOf = ({ kind, metadata }: Stored): Target => ({
  kind,
  namespace: metadata.namespace,
  name: metadata.name,
});

export const sameTarget = (one: Target, other: Target) =>
  one.kind === other.kind && keyOf(one) === keyOf(other);

/** A path of the console or the API. No segment or value can escape its place. */
export function pathOf(
  segments: (string | undefined)[],
  query: Record<string, string | undefined> = {},
): string {
  const encoded = segments.flatMap((segment) =>
    segment ? [encodeURIComponent(segment)] : [],
  );
  const params = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value) params.set(name, value);
  }
  const path = `/${encoded.join("/")}`;
  return params.size > 0 ? `${path}?${params}` : path;
}

/** The URL of a resource's view. */
export const targetPath = ({ kind, namespace, name }: Target) =>
  pathOf([KINDS[kind]?.section ?? kind, namespace, name]);

export const resourcePath = (resource: Stored) =>
  targetPath(targetOf(resource));

/** The URL of a resource's view, with one of its dialogs open. */
export const dialogPath = (target: Target, dialog: string, on?: string) =>
  `${targetPath(target)}?${new URLSearchParams({ do: dialog, ...(on && { on }) })}`;

/** The TenantPolicy that a schedule, or a run of it, belongs to. */
export const policyOf = ({ metadata }: Stored) =>
  metadata.labels["tapestry.io/policy"];

const SYSTEM_KEY = /^(tapestry\.io|kubectl\.kubernetes\.io)\//;

/** Labels or annotations, without those that Tapestry and kubectl add. */
export function withoutSystemKeys(map: Record<string, string>) {
  const entries = Object.entries(map).filter(([key]) => !SYSTEM_KEY.test(key));
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** What people write, as the API's ETag covers it. */
export function writtenPartOf(stored: Stored) {
  const { id, generation, labels, annotations } = stored.metadata;
  // A Secret's values are never read, so only its generation tells of new ones.
  if ("keys" in stored) return { metadata: { id }, stringData: generation };
  return {
    metadata: {
      id,
      labels: withoutSystemKeys(labels),
      annotations: withoutSystemKeys(annotations),
    },
    spec: stored.spec,
  };
}

export const conditionOf = (resource: Resource, type: string) =>
  resource.status?.conditions?.find((condition) => condition.type === type);

/** The condition, if it is True. */
export function trueCondition(resource: Resource, type: string) {
  const condition = conditionOf(resource, type);
  return condition?.status === "True" ? condition : undefined;
}

/** The condition, if it is False. */
export function falseCondition(resource: Resource, type: string) {
  const condition = conditionOf(resource, type);
  return condition?.status === "False" ? condition : undefined;
}

export function phaseOf(resource: Resource): string {
  if (resource.metadata.deletionTimestamp) return "Deleting";
  return resource.status?.phase || "Pending";
}

/** Of a backup or a restore. */
export const hasEnded = (resource: Resource) =>
  ["Completed", "Failed"].includes(phaseOf(resource));

/** Why the resource is in its phase. */
export function statusMessageOf(resource: Resource): string {
  const condition =
    trueCondition(resource, "Stalled") ?? conditionOf(resource, "Ready");
  return condition?.message ?? "";
}

export const isUnfinished = (operation: Operation) =>
  operation.state === "Pending" || operation.state === "Running";

export const compareText = new Intl.Collator("en", { numeric: true }).compare;

export const byName = (one: Stored, other: Stored) =>
  compareText(keyOf(one.metadata), keyOf(other.metadata));

export const newestFirst =
  <T>(time: (item: T) => string) =>
  (one: T, other: T) =>
    Date.parse(time(other)) - Date.parse(time(one));

/** The names must be ones that Kubernetes takes, since none is quoted. */
export function editCommandOf({ kind, namespace, name }: Target): string {
  const command = `kubectl edit ${kind.toLowerCase()} ${name}`;
  return namespace ? `${command} -n ${namespace}` : command;
}
