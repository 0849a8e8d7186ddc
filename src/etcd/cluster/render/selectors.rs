//! The label selectors that pick out a cluster's pods.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

use crate::{
    etcd::cluster::{
        names::{APP_LABEL, APP_NAME, MEMBER_LABEL, VOTER_LABEL},
        record::hex,
    },
    k8s::owner::Owner,
    model::labels::{self, Labels},
};

pub fn all_members(owner: &Owner) -> Labels {
    labels::from_pairs([(labels::INSTANCE, &owner.instance), (APP_LABEL, APP_NAME)])
}

pub fn one_member(owner: &Owner, name: &str) -> Labels {
    labels::from_pairs([(labels::INSTANCE, &owner.instance), (MEMBER_LABEL, name)])
}

/// With no cluster ID, it matches no pod.
pub fn voters(owner: &Owner, cluster_id: Option<u64>) -> Labels {
    let value = cluster_id.map_or("none".into(), hex);
    labels::from_pairs([(labels::INSTANCE, &owner.instance), (VOTER_LABEL, &value)])
}

pub fn matching(labels: Labels) -> LabelSelector {
    LabelSelector {
        match_labels: Some(labels),
        match_expressions: None,
    }
}
