//! How long etcd may work without a word.
//!
//! It says nothing of how far it has come while it hashes, defragments, or reads its database as it
//! starts. So the deadline of each such step grows with the database.

use std::time::Duration;

/// Far less than any disk gives on which etcd runs well.
const SLOWEST_BYTES_PER_SECOND: u64 = 4 << 20;
/// A size comes from a member, so it is believed only up to this.
const LARGEST_DATABASE_BYTES: i64 = 128 << 30;

/// The longest that it takes to go through a database once.
pub fn time_to_read(database_bytes: i64) -> Duration {
    let bytes = database_bytes.clamp(0, LARGEST_DATABASE_BYTES);
    Duration::from_secs(bytes.unsigned_abs() / SLOWEST_BYTES_PER_SECOND)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_grows_with_the_database_and_has_an_end() {
        assert_eq!(time_to_read(-1), Duration::ZERO);
        assert_eq!(time_to_read(1 << 20), Duration::ZERO);
        assert_eq!(time_to_read(8 << 30).as_secs(), 2048);
        assert!(time_to_read(i64::MAX) < Duration::from_secs(10 * 3600));
    }
}
