//! Takes a resource's spec into its record. A refused spec leaves the last accepted one in force, so
//! the cluster still heals.

use super::upgrade::AUTHENTICATION_ADVICE;
use crate::{
    etcd::cluster::{observed::Observed, record::Record},
    model::{
        action::Action,
        cluster::{EtcdCluster, EtcdClusterSpec},
        fault::Faults,
        metadata::HasMetadata,
        object::Spec,
        policy::Policy,
        reason::{Cause, Reason},
    },
};

/// Says why the spec is refused, if it is. A pause and a restart are taken up even then.
pub fn accept_spec(
    cluster: &EtcdCluster,
    record: &mut Record,
    observed: &Observed,
    policy: &Policy,
) -> Option<Cause> {
    let refusal = match check_change(&cluster.spec, record, observed, policy) {
        Ok(()) => {
            record.spec = cluster.spec.clone();
            None
        }
        Err(faults) => Some(Cause::new(Reason::InvalidSpec, faults.to_string())),
    };
    record.spec.paused = cluster.spec.paused;
    // An old record would not know of the last restart, and would restart the members once more.
    let status = &cluster.status.common;
    let ended = status
        .requests
        .get(Action::Restart.name())
        .map(|ended| ended.token.as_str());
    if let Some(token) = cluster.request(Action::Restart) {
        record.restart_token = Some(token.into());
    } else if record.restart_token.is_none() {
        record.restart_token = ended.map(String::from);
    }
    refusal
}

fn check_change(
    spec: &EtcdClusterSpec,
    record: &Record,
    observed: &Observed,
    policy: &Policy,
) -> Result<(), Faults> {
    if *spec == record.spec {
        return Ok(());
    }
    let mut faults = Faults::default();
    if !record.is_formed() {
        spec.check(None, policy, &mut faults);
        return faults.into_result();
    }

    spec.check(Some(&record.spec), policy, &mut faults);
    // The version is checked against those that run, not the last spec, so a typo can be taken back.
    let members = record.members.iter();
    let running = members.filter_map(|member| member.version.as_ref()?.parse().ok());
    if let Some(refusal) = spec.etcd_version().refusal_after(running) {
        faults.add("/spec/version", refusal);
    }
    if spec.etcd_version().minor > 4 && observed.has_authentication == Some(true) {
        faults.add("/spec/version", AUTHENTICATION_ADVICE);
    }
    faults.into_result()
}
