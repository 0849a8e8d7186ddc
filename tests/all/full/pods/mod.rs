//! Pods on virtual Nodes, under faults and over time.

mod capacity;
mod controllers;
mod crashes;
mod credentials;
mod losses;
mod mistakes;
mod outages;
mod steps;
mod unbinding;
mod volumes;
