/** Short names for the types that are generated from the OpenAPI document. */

import type { components } from "./schema";

export type Schemas = components["schemas"];

export type Binding = Schemas["ClusterBinding"];
export type Cluster = Schemas["EtcdCluster"];
export type Backup = Schemas["EtcdBackup"];
export type Restore = Schemas["EtcdRestore"];
export type User = Schemas["EtcdUser"];
export type BackupStore = Schemas["BackupStore"];
export type Policy = Schemas["TenantPolicy"];

export type Resource =
  Binding | Cluster | Backup | Restore | User | BackupStore | Policy;

/** The API sends a Secret without its kind. */
export type Secret = Schemas["Secret"] & { kind: "Secret" };

/** Whatever can be written to. */
export type Stored = Resource | Secret;

export type AuditEntry = Schemas["AuditEntry"];
export type Condition = Schemas["Condition"];
export type Event = Schemas["Event"];
export type Fault = Schemas["Fault"];
export type FieldChange = Schemas["FieldChange"];
export type Member = Schemas["MemberStatus"];
export type MirroredNode = Schemas["MirroredNode"];
export type Operation = Schemas["Operation"];
export type Target = Schemas["Target"];
