//! The ConfigMap with each member's `--initial-cluster` settings.
//!
//! etcd reads them only on an empty volume, and the kubelet reads them anew at each start of the
//! container. Once a member has started, it is given no peer and an existing cluster: if its volume
//! is then wiped, it stops, where it would have rejoined without its promises or begun anew.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::ConfigMap;

use crate::{
    etcd::cluster::{
        names::Names,
        record::{Member, Record},
    },
    k8s::owner::Owner,
};

/// Each other key is a member's name, and holds its `--initial-cluster`.
pub const STATE_KEY: &str = "state";
pub const TOKEN_KEY: &str = "token";

pub fn bootstrap_config_map(owner: &Owner, names: &Names, record: &Record) -> ConfigMap {
    let alone = |member: &Member| format!("{}={}", member.name, names.peer_url(&member.name));
    let everyone = Vec::from_iter(record.members.iter().map(alone)).join(",");
    let is_new = !record.is_formed() && !record.awaits_restore;
    let state = if is_new { "new" } else { "existing" };

    let mut data = BTreeMap::new();
    data.insert(STATE_KEY.into(), state.into());
    data.insert(TOKEN_KEY.into(), record.cluster_token.clone());
    for member in &record.members {
        let has_data = member.started && !is_new;
        let initial_cluster = if has_data {
            alone(member)
        } else {
            everyone.clone()
        };
        data.insert(member.name.clone(), initial_cluster);
    }
    if let Some(seed) = record.seed() {
        data.insert(seed.name.clone(), alone(seed));
    }
    ConfigMap {
        metadata: owner.metadata(&names.bootstrap()),
        data: Some(data),
        ..ConfigMap::default()
    }
}
