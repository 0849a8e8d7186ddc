//! The names, labels and annotations that tie an object in the bound cluster to its original on the host.
//! They are on live objects, so none may be renamed.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use crate::model::{
    binding::BINDING_LABEL,
    labels::{self, Labels, MANAGED_BY, TAPESTRY},
    metadata::HasMetadata,
    text,
};

/// On a copy: its original's name and UID.
pub const HOST_NAME: &str = "tapestry.io/host-name";
pub const HOST_UID: &str = "tapestry.io/host-uid";
/// On a host pod: `HOST_UID/BOUND_UID`. It is written before that bound pod may start, and no other is made.
pub const HANDED_OVER: &str = "tapestry.io/handed-over";
/// The scheduling gate that keeps a bound pod from starting until then.
pub const GATE: &str = "tapestry.io/hand-over";
/// On a bound pod: what its host pod requests, as JSON.
pub const REQUESTS: &str = "tapestry.io/requests";
/// On a bound pod that has tokens: the Secret that holds them.
pub const TOKEN_SECRET: &str = "tapestry.io/token-secret";

/// With a grace period of 0 a bound pod's object would go while its containers still run.
pub const SHORTEST_GRACE: i64 = 1;
/// The service account with no rights, which a lent namespace has.
pub const GUEST_ACCOUNT: &str = "tapestry-guest";
/// A tenant's names get this prefix, so that they can name nothing of the lender's.
pub const COPY_PREFIX: &str = "from-host-";
pub const TOKEN_SECRET_PREFIX: &str = "for-pod-";

/// No two names have the same copy.
pub fn copy_name(host_name: &str) -> String {
    let plain = format!("{COPY_PREFIX}{host_name}");
    if text::OBJECT_NAME.fits(&plain) {
        return plain;
    }
    format!("from-host.{}", text::digest(host_name, 40))
}

pub fn own_labels(binding: &str) -> Labels {
    labels::from_pairs([(MANAGED_BY, TAPESTRY), (BINDING_LABEL, binding)])
}

pub fn own_selector(binding: &str) -> String {
    format!("{MANAGED_BY}={TAPESTRY},{BINDING_LABEL}={binding}")
}

/// Whether the binding made this object.
pub fn is_own(object: &impl HasMetadata, binding: &str) -> bool {
    object.label(MANAGED_BY) == Some(TAPESTRY) && object.label(BINDING_LABEL) == Some(binding)
}

/// The metadata of a copy. The original's labels and annotations are left behind, since they could set
/// the lender's controllers to work.
pub fn copy_metadata(binding: &str, name: &str, original: &impl HasMetadata) -> ObjectMeta {
    ObjectMeta {
        name: Some(name.into()),
        namespace: Some(original.namespace().into()),
        labels: Some(own_labels(binding)),
        annotations: Some(labels::from_pairs([
            (HOST_NAME, original.name()),
            (HOST_UID, original.uid()),
        ])),
        ..ObjectMeta::default()
    }
}

/// A message of the bound cluster's, with the names that the tenant knows.
pub fn in_host_names(message: &str) -> String {
    message.replace(COPY_PREFIX, "")
}
