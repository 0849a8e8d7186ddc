//! What the tests and the benchmarks share. Each test has its own Tapestry, database and
//! namespaces in the shared sandbox.
//!
//! A helper panics when its step fails, so a test checks every step that it calls.

mod accounts;
mod backups;
pub mod bulk;
mod certificates;
mod client;
mod commands;
mod continuous;
mod environment;
mod etcd;
mod etcd_clients;
mod etcd_faults;
mod etcd_state;
mod extra_cluster;
mod greed;
mod history;
mod kubernetes;
mod lending;
mod lent_pods;
mod line;
mod manual;
mod memory;
mod nodes;
mod offline;
mod program;
mod registers;
mod rest;
mod server;
mod status_checker;
#[path = "../../../src/etcd/simulation/status_rules.rs"]
mod status_rules;
mod storage;
mod values;
mod wait;
mod writer;

pub use accounts::{Account, grant};
pub use backups::{AgeKey, forbid_pods, restore_new};
pub use certificates::SampleCas;
pub use client::{Cli, FAILED, NO_ANSWER, REFUSED, TIMED_OUT};
pub use commands::{run, sandbox, shell, try_run};
pub use continuous::Schedule;
pub use environment::{NODES_IN_USE, free_port, newest, pki_folder, unique, variable, versions};
pub use etcd::Etcd;
pub use etcd_clients::connect;
pub use extra_cluster::ExtraCluster;
pub use greed::{Greedy, read_reply};
pub use history::{Checkpoint, History};
pub use kubernetes::Kube;
pub use lending::Lending;
pub use lent_pods::{is_ready, phase, script_container};
pub use line::Line;
pub use memory::{mebibytes_in_status, peak_mebibytes};
pub use nodes::{CSI_NODES, LEASES, NODES, csi_node, node};
pub use offline::Archive;
pub use program::Program;
pub use registers::{REGISTERS, Registers};
pub use rest::{Reply, operation_path, send_on_new_connection};
pub use serde_json::{Value, json};
pub use server::Tapestry;
pub use status_rules::{Kstatus, ends_kubectl_wait, kstatus};
pub use storage::{Bucket, STORE_SECRET_KEY, prepare_gcs, prepare_volume};
pub use values::{Json, etcd_manifest, merged};
pub use wait::{PATIENCE, throughout, until};
pub use writer::{AcknowledgedWrite, Writer};
