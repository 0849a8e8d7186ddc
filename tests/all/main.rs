//! Tests from outside the crate, most of them of the real binary. Those behind the feature `sandbox`
//! need servers: `make test` starts them, and `make test-full` runs the module `full`.

mod command;
mod imports;
mod release;
mod spread;

#[cfg(feature = "sandbox")]
mod api;
#[cfg(feature = "sandbox")]
mod backups;
#[cfg(feature = "sandbox")]
mod bindings;
#[cfg(feature = "sandbox")]
mod client;
#[cfg(feature = "sandbox")]
mod company;
#[cfg(feature = "sandbox")]
mod continuous;
#[cfg(feature = "sandbox")]
mod data;
#[cfg(feature = "sandbox")]
mod etcd;
#[cfg(feature = "sandbox")]
mod fleet;
#[cfg(feature = "sandbox")]
mod full;
#[cfg(feature = "sandbox")]
#[allow(
    dead_code,
    unused_imports,
    reason = "the benchmarks and the soak use the rest"
)]
mod harness;
#[cfg(feature = "sandbox")]
mod main_job;
#[cfg(feature = "sandbox")]
mod pods;
#[cfg(feature = "sandbox")]
mod tenants;
