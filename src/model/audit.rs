//! The requests that are on record although they made no operation.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use strum::{AsRefStr, EnumString};
use uuid::Uuid;

use super::{extensible::Extensible, operation::Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq, AsRefStr, EnumString)]
pub enum AuditOutcome {
    /// A write, or a read of credentials, was refused.
    Refused,
    CredentialsRead,
}

/// A refused request, or a read of credentials. Its repeats within the same hour are counted, not listed.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AuditEntry {
    /// The entry's ID.
    #[schemars(with = "String")]
    pub id: Uuid,
    /// Refused or CredentialsRead. More may be added.
    pub outcome: Extensible<AuditOutcome>,
    /// The subject of the token that made the request.
    pub actor: String,
    /// What that token called the person, if anything. People may choose it, so only `actor` identifies them.
    pub actor_name: Option<String>,
    /// The route's `operationId`. It is absent, like `target`, on the entry that counts what an actor did beyond the day's bound.
    pub action: Option<String>,
    pub target: Option<Target>,
    /// The `code` of the problem that a refusal was answered with.
    pub code: Option<String>,
    /// Why the first of them was refused, unless its body could hold a credential.
    pub message: Option<String>,
    /// How many such requests there were.
    pub count: i64,
    /// When the first was made.
    pub created_at: Timestamp,
    /// When the last was made.
    pub updated_at: Timestamp,
}
