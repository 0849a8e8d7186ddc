//! A member's claim. It is not from a StatefulSet's template, so Kubernetes never makes it again
//! empty.

use k8s_openapi::{
    api::core::v1::{PersistentVolumeClaim, PersistentVolumeClaimSpec, VolumeResourceRequirements},
    apimachinery::pkg::api::resource::Quantity,
};

use crate::{k8s::owner::Owner, model::cluster::Storage};

pub fn claim(owner: &Owner, member: &str, storage: &Storage) -> PersistentVolumeClaim {
    let size = Quantity(storage.size.to_string());
    PersistentVolumeClaim {
        metadata: owner.metadata(member),
        spec: Some(PersistentVolumeClaimSpec {
            access_modes: Some(vec!["ReadWriteOnce".into()]),
            storage_class_name: storage.storage_class_name.clone(),
            resources: Some(VolumeResourceRequirements {
                requests: Some([("storage".into(), size)].into()),
                limits: None,
            }),
            ..PersistentVolumeClaimSpec::default()
        }),
        status: None,
    }
}
