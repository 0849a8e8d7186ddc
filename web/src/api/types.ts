/** Short names for the types that are generated from the OpenAPI document. */

import type { components } from "./schema";

export type Schemas = components["schemas"];

export type Binding = Schemas["ClusterBinding"];
export type Cluster = Schemas["EtcdCluster"];
export type Backup = Schemas["EtcdBackup"];
export type Restore = Schemas["EtcdRestore"];
export type Resource = Binding | Cluster | Backup | Restore;

export type Condition = Schemas["Condition"];
export type Event = Schemas["Event"];
export type Fault = Schemas["Fault"];
export type Member = Schemas["MemberStatus"];
export type MirroredNode = Schemas["MirroredNode"];
export type Operation = Schemas["Operation"];
export type Target = Schemas["Target"];
