//! Reads a stored record of any format up to today's.
//!
//! | Format | What it has |
//! |---|---|
//! | 1 | No number. Only a restore retires claims |
//! | 2 | The number, why each claim was retired, and what ties the record to the marks on the claims |
//!
//! Format 2 only adds fields, so the release that wrote format 1 reads it, and writes format 1 back.

use serde::Deserialize;

use super::record::Record;
use crate::model::cluster_status::RetiredFor;

/// Raise it only when an earlier release must not act on a record: it refuses a later format.
pub const FORMAT: u32 = 2;

#[derive(Debug, PartialEq)]
pub enum FormatError {
    Unreadable,
    TooNew(u32),
}

#[derive(Deserialize)]
struct Header {
    format: Option<u32>,
}

pub fn parse(text: &str) -> Result<Record, FormatError> {
    let Ok(record) = serde_json::from_str::<Record>(text) else {
        let header = serde_json::from_str::<Header>(text).ok();
        let format = header.and_then(|header| header.format);
        let later = format.filter(|format| *format > FORMAT);
        return Err(later.map_or(FormatError::Unreadable, FormatError::TooNew));
    };
    match record.format {
        FORMAT => Ok(record),
        ..FORMAT => Ok(from_format_1(record)),
        later => Err(FormatError::TooNew(later)),
    }
}

/// The planner fills in the rest, from the resource and the claims.
fn from_format_1(mut record: Record) -> Record {
    record.format = FORMAT;
    for claim in &record.retired {
        record
            .retired_for
            .insert(claim.name.clone(), RetiredFor::Restore.into());
    }
    record
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unnumbered_record_is_migrated_and_a_later_format_is_refused() {
        let record = parse(r#"{"retained": [["a-0", "2027-01-01T00:00:00Z"]]}"#).unwrap();
        assert_eq!(record.format, FORMAT);
        assert_eq!(record.why_retired("a-0"), RetiredFor::Restore);

        for later in [r#"{"format": 3}"#, r#"{"format": 3, "members": "changed"}"#] {
            assert_eq!(parse(later), Err(FormatError::TooNew(3)));
        }
        assert_eq!(parse("{"), Err(FormatError::Unreadable));
    }
}
