//! One pass over a cluster: what was read and observed, and what was planned from that.

use std::sync::Arc;

use jiff::Timestamp;

use super::{names::Names, objects::KubernetesState, observed::Observed, plan::Plan, view::View};
use crate::{
    etcd::context::Context,
    k8s::{owned::OwnedObjects, warnings::Warnings},
    model::cluster::EtcdCluster,
};

pub struct Pass<'a> {
    pub context: &'a Context,
    pub cluster: &'a EtcdCluster,
    /// The objects in the host cluster: the record, the CAs and the client certificate.
    pub host_objects: OwnedObjects,
    /// The objects where the members run, which is the host unless the cluster has a placement.
    pub site_objects: OwnedObjects,
    pub names: Names,
    pub state: &'a KubernetesState,
    pub observed: Observed,
    /// When the voters were last found to hold the same data, unless they have differed since.
    pub hashes_agreed_at: Option<Timestamp>,
    pub warnings: Arc<Warnings>,
    pub plan: Plan,
}

impl Pass<'_> {
    /// The cluster with its planned record.
    pub fn view(&self) -> View<'_> {
        View {
            record: &self.plan.step.record,
            observed: &self.observed,
        }
    }
}
