//! The words by which the API's errors are told apart.

use serde::Serialize;
use strum::{EnumString, IntoStaticStr};

/// Clients act on these, in snake case, so none may be renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, EnumString, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ProblemCode {
    Malformed,
    BadParameter,
    Unauthenticated,
    Forbidden,
    NotFound,
    MethodNotAllowed,
    AlreadyExists,
    Deleting,
    OwnedByKubernetes,
    Protected,
    InUse,
    Busy,
    NotApplicable,
    NotReady,
    CursorExpired,
    PreconditionFailed,
    TooLarge,
    HeadersTooLarge,
    TimedOut,
    Invalid,
    IdempotencyKeyReused,
    Overloaded,
    Contended,
    Internal,
    Unavailable,
}
