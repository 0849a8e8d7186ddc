//! The ConfigMaps, Secrets, Services and endpoints that are copied into lent namespaces.

mod render;
mod services;
mod sources;
#[cfg(test)]
mod tests;
mod write;

pub use services::sync_service;
pub use sources::{copy_source, sync_source};
pub use write::put;
