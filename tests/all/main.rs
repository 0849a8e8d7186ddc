//! Tests of the real binary, from outside. All but `command` and most of `release` need the sandbox: `make test`.

mod command;
mod release;

#[cfg(feature = "sandbox")]
mod api;
#[cfg(feature = "sandbox")]
mod backups;
#[cfg(feature = "sandbox")]
mod bindings;
#[cfg(feature = "sandbox")]
mod etcd;
#[cfg(feature = "sandbox")]
mod fleet;
#[cfg(feature = "sandbox")]
#[allow(
    dead_code,
    unused_imports,
    reason = "the benchmarks and the soak use the rest"
)]
mod harness;
#[cfg(feature = "sandbox")]
mod main_job;
