//! Checks that a record asks for nothing that its tenant could not have asked for in a spec. No I/O.
//!
//! The record is in the tenant's namespace, and what it says is carried out with Tapestry's rights.

use k8s_openapi::api::apps::v1::StatefulSet;

use super::{
    names::{Names, member_number},
    objects::etcd_container,
    record::{MemberConfig, Record},
};
use crate::model::{
    admission::check_schema,
    cluster::{EtcdCluster, EtcdClusterSpec},
    fault::Faults,
    policy::Policy,
};

/// Nine voters and a learner, with room for those that an old record still lists.
pub const MAX_MEMBERS: usize = 32;

/// `policy`, which also allows the repositories that the cluster runs already. It goes on healing when
/// its repository is taken off the list.
pub fn policy_in_force(policy: &Policy, stateful_sets: &[StatefulSet]) -> Policy {
    let containers = stateful_sets.iter().filter_map(etcd_container);
    let images = containers.filter_map(|container| container.image.as_ref());
    let repositories = images.filter_map(|image| Some(image.rsplit_once(":v")?.0.to_owned()));
    let mut policy = policy.clone();
    for repository in repositories {
        if !policy.repositories.contains(&repository) {
            policy.repositories.push(repository);
        }
    }
    policy
}

pub fn vet_record(cluster: &EtcdCluster, record: &Record, policy: &Policy) -> Result<(), Faults> {
    let mut faults = Faults::default();
    let spec = &record.spec;
    // The API server has checked the resource's own spec.
    if *spec != cluster.spec {
        check_schema(spec, &mut faults);
    }
    spec.check_access(policy, &mut faults);
    faults.fixed(&spec.placement, &cluster.spec.placement, "/spec/placement");
    let has_tls = |spec: &EtcdClusterSpec| spec.security.tls.enabled;
    faults.fixed(
        has_tls(spec),
        has_tls(&cluster.spec),
        "/spec/security/tls/enabled",
    );

    let prefix = Names::of_objects(cluster).prefix;
    let mut members = record.members_and_seed();
    let are_own = members.all(|member| member_number(&member.name, &prefix).is_some());
    faults.require(are_own, "/members", "has a name that is not this cluster's");
    faults.require(
        record.members.len() <= MAX_MEMBERS,
        "/members",
        "has too many",
    );
    faults.require(
        record.node_addresses.len() <= MAX_MEMBERS,
        "/nodeAddresses",
        "has too many",
    );
    faults.into_result()
}

/// Whether some spec that is allowed would give this config.
pub fn is_allowed(config: &MemberConfig, policy: &Policy) -> bool {
    let Some(repository) = config.image.strip_suffix(&format!(":v{}", config.version)) else {
        return false;
    };
    let spec = EtcdClusterSpec {
        repository: repository.into(),
        version: config.version.clone(),
        compaction: config.compaction.clone(),
        tuning: Some(config.tuning.clone()),
        resources: Some(config.resources.clone()),
        pod: config.pod.clone(),
        ..EtcdClusterSpec::default()
    };
    let mut faults = Faults::default();
    check_schema(&spec, &mut faults);
    spec.check_access(policy, &mut faults);
    faults.into_result().is_ok()
}
