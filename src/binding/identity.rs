//! Which cluster a binding leads to. A binding stays pinned to the cluster that it first reached,
//! and no two bindings have the same cluster or the same cluster ID.

use std::collections::HashMap;

use kube::api::DynamicObject;
use parking_lot::Mutex;

use super::error::ProbeError;
use crate::{
    k8s::host::ResourceCache,
    model::{
        binding::{ClusterBinding, ClusterBindingStatus},
        metadata::HasMetadata,
    },
};

#[derive(Clone, Debug, Default)]
pub struct ClusterIdentity {
    /// The cluster's name in labels: `spec.clusterID`, or else the UID.
    pub id: String,
    /// The UID of the namespace `kube-system`, if the credential may read it.
    pub uid: Option<String>,
}

impl ClusterIdentity {
    fn identifiers(&self) -> impl Iterator<Item = &String> {
        self.uid.iter().chain([&self.id])
    }

    /// Fails unless this is the cluster that `status` is pinned to, or it is pinned to none.
    pub fn check_pin(&self, status: &ClusterBindingStatus) -> Result<(), ProbeError> {
        if let Some(pinned) = &status.cluster_uid {
            let Some(uid) = &self.uid else {
                return Err(ProbeError::ClusterUidUnreadable);
            };
            if uid != pinned {
                return Err(ProbeError::ClusterUidChanged);
            }
        }
        if let Some(pinned) = &status.cluster_id
            && *pinned != self.id
        {
            let pinned = pinned.clone();
            return Err(ProbeError::ClusterIdChanged { pinned });
        }
        Ok(())
    }

    fn is_pinned_by(&self, binding: &DynamicObject) -> bool {
        let status = &binding.data["status"];
        self.identifiers().any(|identifier| {
            status["clusterUID"] == *identifier || status["clusterID"] == *identifier
        })
    }
}

/// Which binding holds each cluster UID and ID. It settles a race between two new bindings, which
/// their status would show too late.
#[derive(Default)]
pub struct ClusterHolders(Mutex<HashMap<String, String>>);

impl ClusterHolders {
    /// Gives the cluster to `binding`, unless that is pinned elsewhere or another has the cluster.
    pub fn claim(
        &self,
        binding: &ClusterBinding,
        identity: &ClusterIdentity,
        all_bindings: &ResourceCache,
    ) -> Result<(), ProbeError> {
        identity.check_pin(&binding.status)?;

        let mut holders = self.0.lock();
        let is_pinned = binding.status.cluster_id.is_some();
        if !is_pinned
            && let Some(holder) = other_holder(binding.name(), identity, all_bindings, &holders)
        {
            return Err(ProbeError::AlreadyBound { holder });
        }
        for identifier in identity.identifiers() {
            holders.insert(identifier.clone(), binding.name().to_owned());
        }
        Ok(())
    }

    pub fn release(&self, binding: &str) {
        self.0.lock().retain(|_, holder| holder.as_str() != binding);
    }
}

/// Another binding that has the cluster, by its status or else by its claim.
fn other_holder(
    binding: &str,
    identity: &ClusterIdentity,
    all_bindings: &ResourceCache,
    holders: &HashMap<String, String>,
) -> Option<String> {
    for other in all_bindings.all() {
        if other.name() != binding && identity.is_pinned_by(&other) {
            return Some(other.name().to_owned());
        }
    }
    identity
        .identifiers()
        .filter_map(|identifier| holders.get(identifier))
        .find(|holder| holder.as_str() != binding)
        .cloned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::reason::Reason;

    #[test]
    fn a_credential_that_cannot_show_the_pinned_cluster_is_refused() {
        let status = ClusterBindingStatus {
            cluster_id: Some("named".into()),
            cluster_uid: Some("uid".into()),
            ..Default::default()
        };
        let check = |uid: Option<&str>| {
            let identity = ClusterIdentity {
                id: "named".into(),
                uid: uid.map(String::from),
            };
            identity.check_pin(&status).map_err(|error| error.reason())
        };

        assert_eq!(check(Some("uid")), Ok(()));
        assert_eq!(check(Some("other")), Err(Reason::ClusterChanged));
        assert_eq!(check(None), Err(Reason::Forbidden));
    }
}
