//! A recorder keeps its `Local` store mounted, and a claim that is `ReadWriteOnce` then works on that
//! node alone. So every pod that mounts the claim asks to be there.

use k8s_openapi::{
    api::core::v1::{PodAffinity, PodAffinityTerm, WeightedPodAffinityTerm},
    apimachinery::pkg::apis::meta::v1::LabelSelector,
};

use crate::model::{
    labels::{self, Labels},
    text,
};

/// On a recorder's pod: a hash of the claim's name.
const STORE_CLAIM_LABEL: &str = "tapestry.io/store-claim";

pub fn recorder_labels(claim: &str) -> Labels {
    labels::from_pairs([(STORE_CLAIM_LABEL, &text::digest(claim, 16))])
}

/// It is only a preference, because most claims have no recorder.
pub fn beside_recorder(claim: &str) -> PodAffinity {
    let on_its_node = PodAffinityTerm {
        label_selector: Some(LabelSelector {
            match_labels: Some(recorder_labels(claim)),
            match_expressions: None,
        }),
        topology_key: "kubernetes.io/hostname".into(),
        ..PodAffinityTerm::default()
    };
    PodAffinity {
        preferred_during_scheduling_ignored_during_execution: Some(vec![WeightedPodAffinityTerm {
            pod_affinity_term: on_its_node,
            weight: 100,
        }]),
        required_during_scheduling_ignored_during_execution: None,
    }
}
