//! The whole plan of one reconcile: accept the spec, decide the certificates, take the next step,
//! and list the objects to write and to delete.

use jiff::Timestamp;

use super::{
    accept::accept_spec,
    desired::Desired,
    next_step::next_step,
    object_changes::ObjectChanges,
    step::Step,
    trust::{Trust, TrustError, TrustInputs},
};
use crate::{
    etcd::{
        cluster::{
            names::Names, objects::KubernetesState, observed::Observed, record::Record, view::View,
        },
        pki::Authorities,
    },
    model::{
        action::Action, cluster::EtcdCluster, policy::Policy, reason::Cause, restore::EtcdRestore,
    },
};

pub struct Inputs<'a> {
    pub cluster: &'a EtcdCluster,
    pub names: &'a Names,
    pub policy: &'a Policy,
    /// The stored record, or if there is none, the initial one.
    pub record: &'a Record,
    pub state: &'a KubernetesState,
    /// The CAs and certificates that `state` holds.
    pub stored_trust: &'a Trust,
    pub observed: &'a Observed,
    /// The restores in the cluster's namespace.
    pub restores: &'a [EtcdRestore],
    pub now: Timestamp,
}

pub struct Plan {
    pub step: Step,
    /// The CAs and certificates that should be stored.
    pub trust: Trust,
    pub saves_record: bool,
    pub saves_authorities: bool,
    changes_trust: bool,
    /// `None` if the cluster is paused or halted: then no object is touched, and no event published.
    pub objects: Option<ObjectChanges>,
    /// Why the spec is not accepted.
    pub refusal: Option<Cause>,
    /// What is wrong with the CAs, although the cluster runs.
    pub trust_warning: Option<Cause>,
}

impl Plan {
    /// Whether it changes more than the objects that follow from the record.
    pub fn takes_a_step(&self) -> bool {
        self.saves_record || self.changes_trust || self.step.command.is_some()
    }
}

pub fn plan(inputs: Inputs) -> Result<Plan, TrustError> {
    let Inputs {
        cluster,
        names,
        stored_trust,
        observed,
        now,
        ..
    } = inputs;
    let mut record = inputs.record.clone();
    let refusal = accept_spec(cluster, &mut record, inputs.policy);
    let is_paused = record.spec.paused;

    let (mut trust, trust_warning) = if is_paused {
        (stored_trust.clone(), None)
    } else {
        stored_trust.next(&trust_inputs(&inputs, &record), names, now)?
    };

    let ca_epoch = trust.authorities.as_ref().map(Authorities::epoch);
    let view = View {
        record: &record,
        observed,
    };
    let desired = Desired::of(cluster, names, view, ca_epoch, inputs.restores);
    fill_in_configs(&mut record, &desired);

    let mut step = next_step(&desired, &record, observed, now);
    if is_paused {
        // A paused cluster still reports what it would do.
        step = Step {
            record,
            command: None,
            record_after_command: None,
            activity: step.activity,
        };
    }
    if step.halts() {
        trust = stored_trust.clone();
    }
    let objects = if is_paused || step.halts() {
        None
    } else {
        let view = View {
            record: &step.record,
            observed,
        };
        Some(ObjectChanges::of(
            view,
            &names.prefix,
            trust.certificates.as_ref(),
        ))
    };

    Ok(Plan {
        saves_record: inputs.state.record() != Some(&step.record),
        saves_authorities: trust.authorities != stored_trust.authorities,
        changes_trust: trust != *stored_trust,
        step,
        trust,
        objects,
        refusal,
        trust_warning,
    })
}

fn trust_inputs<'a>(inputs: &Inputs<'a>, record: &'a Record) -> TrustInputs<'a> {
    let cluster = inputs.cluster;
    let view = View {
        record,
        observed: inputs.observed,
    };
    let is_restored_after_loss = view.is_data_lost() && record.restoring.is_some();
    TrustInputs {
        tls: &record.spec.security.tls,
        user_ca: inputs.state.user_ca.clone(),
        rotate_token: cluster
            .status
            .common
            .open_request(cluster, Action::RotateCa),
        may_create_new_cas: !record.is_formed() || is_restored_after_loss,
        settled_epoch: view.settled_ca_epoch(),
    }
}

fn fill_in_configs(record: &mut Record, desired: &Desired) {
    // A record that was rebuilt does not know what its members run.
    for member in &mut record.members {
        if member.config.image.is_empty() {
            member.config = desired.config.clone();
        }
    }
    // The CAs may be made anew after a restore has begun.
    if let Some(restore) = &mut record.restoring {
        restore.seed.config.ca_epoch = desired.config.ca_epoch.clone();
    }
}
