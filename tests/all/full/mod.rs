//! Tests that are too slow for CI. `make test-full` runs them, and `make test` skips them.

mod installation;
mod upgrade;
