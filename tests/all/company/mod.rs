//! Tests for the sandbox's mode `company`, with its Pod Security, quotas, injected containers, volumes
//! that are tied to a node, and tainted node.

mod day_two;
mod refusals;
mod steps;
