//! What handlers answer with, and the types that routes list under `responses(..)`.

pub mod error;
pub mod page;
pub mod resource;
pub mod success;
