//! What a request would destroy, in words. No words means that nothing is lost. No I/O.

pub mod apply;
pub mod delete;
pub mod restore;
