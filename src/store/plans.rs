//! Keeps Postgres to its indexes.
//!
//! Its planner goes by statistics that are renewed once a minute at best. After a bulk insert or a
//! restore they say that a table is nearly empty, and it then plans to read a whole table where an
//! index would find one row. Tapestry's statements have indexes that are right at any size, so the planner
//! is not offered anything else.

/// For a connection of Tapestry's own. Behind a transaction pooler, the role must have these.
///
/// A scan that cannot be avoided then counts as so costly that Postgres would compile it, hence `jit`.
pub const FOR_SESSION: &str = "
    SET enable_seqscan = off;
    SET enable_bitmapscan = off;
    SET jit = off";
