//! Serving many tenants: users, shared stores, policies, the audit trail and diagnostics.

mod audit;
mod bound_cluster;
mod diagnosis;
mod key_rotation;
mod limit_evasion;
mod limits;
mod odd_keys;
mod policy_backups;
pub mod steps;
mod store_folders;
mod stores;
pub mod users;
