//! Puts an error's sources into words. Many a library's own message leaves out the cause, such as a refused
//! connection.

use std::error::Error;

/// An error followed by each of its sources, with colons between them.
pub fn with_sources(error: &dyn Error) -> String {
    match error.source() {
        Some(source) => format!("{error}: {}", with_sources(source)),
        None => error.to_string(),
    }
}

/// The message of the last source.
pub fn root_cause(error: &dyn Error) -> String {
    match error.source() {
        Some(source) => root_cause(source),
        None => error.to_string(),
    }
}
