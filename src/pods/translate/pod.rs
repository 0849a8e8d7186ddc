//! The bound pod of a host pod.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{
    Affinity, NodeAffinity, NodeSelector, NodeSelectorRequirement, NodeSelectorTerm,
    PersistentVolumeClaimVolumeSource, Pod, PodSchedulingGate, PodSpec,
};
use serde_json::Value;

use super::{
    allowed::{allowed_part, refused_fields},
    changes, downward,
    references::{claim_of, containers_mut, source_names},
    tokens,
};
use crate::{
    capacity::requests_of,
    model::{
        binding::NODE_NAME,
        labels,
        lending::LendingSettings,
        metadata::HasMetadata,
        object::to_json,
        reason::{Cause, Reason},
    },
    pods::{
        marks::{
            self, GATE, GUEST_ACCOUNT, REQUESTS, SHORTEST_GRACE, TOKEN_SECRET, TOKEN_SECRET_PREFIX,
        },
        terms::Terms,
    },
};

const MAX_FIELDS_SHOWN: usize = 20;

/// Where in the bound cluster a pod goes.
pub struct Placement {
    pub node: String,
    /// The bound cluster's name for each claim of the host.
    pub claims: BTreeMap<String, String>,
}

/// `written` is the pod's spec as the host stores it, with the fields that [`Pod`] does not know.
pub fn check_fields(host: &Pod, written: &Value, settings: &LendingSettings) -> Result<(), Cause> {
    let mut spec = allowed_part(&host.spec.clone().unwrap_or_default());
    let mut refused = refused_fields(written, &spec);
    if !refused.is_empty() {
        refused.truncate(MAX_FIELDS_SHOWN);
        let fields = refused.join(", ");
        let message = format!("not allowed on a virtual Node, or not with this value: {fields}");
        return Err(Cause::new(Reason::FieldNotAllowed, message));
    }

    tokens::drop_api_access(&mut spec);
    if settings.host_api_server.is_none() && tokens::wants_tokens(&mut spec) {
        let message =
            "a projected serviceAccountToken needs spec.pods.hostAPIServer on the binding";
        return Err(Cause::new(Reason::FieldNotAllowed, message));
    }
    Ok(())
}

/// The pod is gated, and does not start until [`changes::patch_for`] lifts that.
pub fn bound_pod(host: &Pod, terms: &Terms, placement: &Placement) -> Pod {
    let settings = &terms.settings;
    let host_spec = host.spec.clone().unwrap_or_default();
    let mut spec = allowed_part(&host_spec);

    let mut metadata = marks::copy_metadata(&terms.binding, host.name(), host);
    let own_labels = metadata.labels.get_or_insert_default();
    own_labels.extend(changes::labels_of(host));
    let annotations = metadata.annotations.get_or_insert_default();
    annotations.extend(changes::annotations_of(host));
    let requests = to_json(&requests_of(&host_spec).to_text()).to_string();
    annotations.extend(labels::from_pairs([
        (NODE_NAME, &placement.node),
        (REQUESTS, &requests),
    ]));

    rename_sources(&mut spec);
    rename_claims(&mut spec, host, placement);
    downward::redirect(&mut spec, host);
    if let Some(secret) = give_api_access(&mut spec, host, settings) {
        annotations.insert(TOKEN_SECRET.into(), secret);
    }

    let grace = spec.termination_grace_period_seconds;
    let tolerations = settings.tolerations.iter().map(Into::into);
    let spec = PodSpec {
        // Never `nodeName`: the lender's scheduler must agree that there is room.
        affinity: Some(only_on(&placement.node)),
        tolerations: Some(tolerations.collect()),
        priority_class_name: settings.priority_class_name.clone(),
        service_account_name: Some(GUEST_ACCOUNT.into()),
        automount_service_account_token: Some(false),
        termination_grace_period_seconds: grace.map(|seconds| seconds.max(SHORTEST_GRACE)),
        scheduling_gates: Some(vec![PodSchedulingGate { name: GATE.into() }]),
        ..spec
    };
    Pod {
        metadata,
        spec: Some(spec),
        status: None,
    }
}

fn rename_sources(spec: &mut PodSpec) {
    if let Some(secrets) = &mut spec.image_pull_secrets {
        // Charts often leave an empty one.
        secrets.retain(|secret| !secret.name.is_empty());
    }
    for (_, name) in source_names(spec) {
        *name = marks::copy_name(name);
    }
}

/// A claim that the placement lacks gets a name that nothing has.
fn rename_claims(spec: &mut PodSpec, host: &Pod, placement: &Placement) {
    for volume in spec.volumes.iter_mut().flatten() {
        let Some(claim) = claim_of(host, volume) else {
            continue;
        };
        let bound_name = placement.claims.get(&claim).cloned();
        let before = volume.persistent_volume_claim.take().unwrap_or_default();
        volume.ephemeral = None;
        volume.persistent_volume_claim = Some(PersistentVolumeClaimVolumeSource {
            claim_name: bound_name.unwrap_or_else(|| marks::copy_name("missing")),
            read_only: before.read_only,
        });
    }
}

/// Gives the name of the Secret with the pod's tokens, if it has any.
fn give_api_access(spec: &mut PodSpec, host: &Pod, settings: &LendingSettings) -> Option<String> {
    match &settings.host_api_server {
        None => tokens::drop_api_access(spec),
        Some(server) => {
            for container in containers_mut(spec) {
                let own = container.env.take().unwrap_or_default();
                let mut variables = tokens::api_server_variables(server);
                variables.retain(|added| own.iter().all(|own| own.name != added.name));
                variables.extend(own);
                container.env = Some(variables);
            }
        }
    }
    if !tokens::wants_tokens(spec) {
        return None;
    }
    let secret = format!("{TOKEN_SECRET_PREFIX}{}", host.uid());
    tokens::project_from_secret(spec, &secret);
    Some(secret)
}

fn only_on(node: &str) -> Affinity {
    let term = NodeSelectorTerm {
        match_fields: Some(vec![NodeSelectorRequirement {
            key: "metadata.name".into(),
            operator: "In".into(),
            values: Some(vec![node.into()]),
        }]),
        match_expressions: None,
    };
    Affinity {
        node_affinity: Some(NodeAffinity {
            required_during_scheduling_ignored_during_execution: Some(NodeSelector {
                node_selector_terms: vec![term],
            }),
            ..NodeAffinity::default()
        }),
        ..Affinity::default()
    }
}
