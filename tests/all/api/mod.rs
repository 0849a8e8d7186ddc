//! The REST API, and the bridge between its rows and Kubernetes.

mod access;
mod bad_data;
mod concurrency;
mod limits;
mod manifests;
mod oidc;
mod operations;
mod outages;
mod postgres;
mod protocol;
mod rules;
mod secrets;
pub mod steps;
mod volume;
