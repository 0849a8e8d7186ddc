//! Pods on virtual Nodes, which run in the sandbox's lender. Their faults are in `full::pods`.

mod stateful;
mod streams;
mod workloads;
