//! The log's times are whole milliseconds.

use jiff::Timestamp;

/// The present, rounded up, so that nothing is dated before it happened.
pub fn now() -> Timestamp {
    from_millis(Timestamp::now().as_millisecond() + 1)
}

pub fn from_millis(millis: i64) -> Timestamp {
    Timestamp::from_millisecond(millis).unwrap_or(Timestamp::MAX)
}
