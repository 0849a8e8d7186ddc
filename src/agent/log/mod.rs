//! The log of a continuous backup as it is stored, and what can be restored from it.
//! `docs/reference/log-format.md` has the format.
//!
//! The store is the only authority. The recorder, a restore and the command line all list it, and
//! come to their windows by the same code.

pub mod block;
pub mod catalog;
pub mod choice;
pub mod clock;
pub mod documents;
pub mod folder;
pub mod reader;
pub mod revision;
pub mod segment;
#[cfg(test)]
pub mod test_log;
#[cfg(test)]
mod tests;
pub mod windows;
