//! Two questions that the controllers and the agent both ask of a member.

use etcd_client::{Client, ResponseHeader};

use super::error::{CallError, CallErrorKind};

/// A linearizable read, which shows that the member has quorum and has caught up. Gives the revision,
/// unless the caller may not read.
pub async fn confirm_quorum(client: &mut Client) -> Result<Option<i64>, CallError> {
    let error = match client.get("tapestry.io/health", None).await {
        Ok(answer) => return Ok(answer.header().map(ResponseHeader::revision)),
        Err(error) => CallError::from(error),
    };
    match error.kind {
        // etcd checks a user's rights only after the read has been agreed on.
        CallErrorKind::Unauthenticated | CallErrorKind::PermissionDenied => Ok(None),
        _ => Err(error),
    }
}

/// A hash of all versions of all keys, from the last compaction up to a revision.
pub struct KeyHash {
    pub hash: u32,
    pub compacted_revision: i64,
    pub revision: i64,
}

/// etcd gives no hash at the revision that it was compacted at, as a cluster is right after a restore.
/// It is then asked for its present one.
pub async fn hash_keys(client: &mut Client, mut revision: i64) -> Result<KeyHash, CallError> {
    let answer = match client.hash_kv(revision).await.map_err(CallError::from) {
        Err(error) if error.kind == CallErrorKind::AlreadyCompacted => {
            let answer = client.hash_kv(0).await?;
            revision = answer.header().ok_or_else(CallError::no_header)?.revision();
            answer
        }
        answer => answer?,
    };
    Ok(KeyHash {
        hash: answer.hash(),
        compacted_revision: answer.compact_version(),
        revision,
    })
}
