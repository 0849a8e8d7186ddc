//! What the pods of members and of Jobs have in common. No I/O.

pub mod spec;
pub mod status;
