//! The PodDisruptionBudget that keeps a drain from costing quorum.

use k8s_openapi::{
    api::policy::v1::{PodDisruptionBudget, PodDisruptionBudgetSpec},
    apimachinery::pkg::util::intstr::IntOrString,
};

use super::selectors;
use crate::{
    etcd::cluster::{names::Names, record::Record},
    k8s::owner::Owner,
};

pub fn disruption_budget(owner: &Owner, names: &Names, record: &Record) -> PodDisruptionBudget {
    let voters = record.members.iter().filter(|member| member.voter).count();
    let quorum = i32::try_from(voters / 2 + 1).unwrap_or(i32::MAX);
    PodDisruptionBudget {
        metadata: owner.metadata(&names.prefix),
        spec: Some(PodDisruptionBudgetSpec {
            min_available: Some(IntOrString::Int(quorum)),
            selector: Some(selectors::matching(selectors::voters(
                owner,
                record.cluster_id,
            ))),
            ..PodDisruptionBudgetSpec::default()
        }),
        status: None,
    }
}
