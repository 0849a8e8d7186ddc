//! The cluster that is mirrored, and the names and labels by which its copies are known on the
//! host. Every node name gives valid object names and label values.

use super::offer::NodeLending;
use crate::model::{
    binding::{BINDING_LABEL, CLUSTER_ID_LABEL, NODE_NAME, VIRTUAL_NAME_PREFIX},
    labels::{self, Labels, MANAGED_BY, TAPESTRY},
    metadata::HasMetadata,
    mirror::{LabelRequirement, MirrorSettings},
    text,
};

/// `BINDING/CLUSTER_ID/NODE`. This annotation keeps a copy recognizable when its labels are edited.
const MIRROR_OF: &str = "tapestry.io/mirror-of";
/// The limit of a label's value. A virtual Node's name is one too, in `kubernetes.io/hostname`.
const MAX_LABEL_LENGTH: usize = 63;
const HASH_LENGTH: usize = 10;

pub struct MirrorSource {
    pub binding: String,
    pub cluster_id: String,
    /// The labels that a physical node must have to be mirrored.
    pub node_selector: Labels,
    pub settings: MirrorSettings,
    /// Present if the nodes take the host's pods.
    pub lending: Option<NodeLending>,
}

impl MirrorSource {
    /// The names that a node's virtual Node may have, the preferred one first.
    pub(super) fn virtual_names(&self, physical_name: &str) -> Vec<String> {
        let plain = format!("{VIRTUAL_NAME_PREFIX}{physical_name}");
        let hash = text::digest(format!("{}/{physical_name}", self.cluster_id), HASH_LENGTH);
        let hashed = text::suffixed(&plain, &hash);
        if plain.len() <= MAX_LABEL_LENGTH {
            vec![plain, hashed]
        } else {
            vec![hashed]
        }
    }

    /// The labels of every object that is made for a physical node.
    pub(super) fn labels(&self, physical_name: &str) -> Labels {
        let short_name = if physical_name.len() <= MAX_LABEL_LENGTH {
            physical_name.to_owned()
        } else {
            text::suffixed(physical_name, &text::digest(physical_name, HASH_LENGTH))
        };
        labels::from_pairs([
            (MANAGED_BY, TAPESTRY),
            (BINDING_LABEL, &self.binding),
            (CLUSTER_ID_LABEL, &self.cluster_id),
            (NODE_NAME, &short_name),
        ])
    }

    /// The annotations of every object that is made for a physical node.
    pub(super) fn annotations(&self, physical_name: &str) -> Labels {
        labels::from_pairs([
            (NODE_NAME, physical_name),
            (MIRROR_OF, &self.mirror_of(physical_name)),
        ])
    }

    /// Whether an object on the host was made for this physical node, by this binding.
    pub(super) fn owns(&self, object: &impl HasMetadata, physical_name: &str) -> bool {
        if object.annotation(MIRROR_OF) == Some(self.mirror_of(physical_name).as_str()) {
            return true;
        }
        self.labels(physical_name)
            .iter()
            .all(|(key, value)| object.label(key) == Some(value.as_str()))
    }

    /// Selects the nodes to mirror, in the bound cluster.
    pub(super) fn physical_selector(&self) -> String {
        let mut terms: Vec<_> = self
            .node_selector
            .iter()
            .map(|(key, value)| format!("{key}={value}"))
            .collect();
        terms.extend(
            self.settings
                .match_expressions
                .iter()
                .map(LabelRequirement::to_term),
        );
        terms.join(",")
    }

    fn mirror_of(&self, physical_name: &str) -> String {
        format!("{}/{}/{physical_name}", self.binding, self.cluster_id)
    }
}

/// Selects all that a binding's mirror has made, on the host.
pub fn virtual_selector(binding: &str) -> String {
    format!("{MANAGED_BY}={TAPESTRY},{BINDING_LABEL}={binding}")
}

/// The name of the physical node that an object on the host was made for.
pub fn physical_name_of(object: &impl HasMetadata) -> Option<&str> {
    object.annotation(NODE_NAME).or(object.label(NODE_NAME))
}

#[cfg(test)]
mod tests {
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest::proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_node_name_gives_valid_names_and_labels(
            node in r"[a-z0-9]{1,60}(\.[a-z0-9]{1,60}){0,3}"
        ) {
            let source = MirrorSource {
                binding: "edge".into(),
                cluster_id: "id".into(),
                node_selector: Labels::new(),
                settings: MirrorSettings::default(),
                lending: None,
            };
            assert!(source.virtual_names(&node).iter().all(|name| text::RESOURCE_NAME.fits(name)));
            assert!(source.labels(&node).values().all(|value| text::LABEL_VALUE.fits(value)));
        }
    }
}
