//! Tests that are too slow for CI. `make test-full` runs them, and `make test` skips them.

mod authorities;
mod continuous;
mod continuous_manual;
mod continuous_upkeep;
mod failed_restores;
mod host_restore;
mod installation;
mod large;
mod old_disks;
mod pods;
mod repairs;
mod restart_turns;
mod rollback;
mod runbook;
mod slow_links;
mod storage;
mod tenants;
mod upgrade;
mod versions;
