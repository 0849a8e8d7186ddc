//! The settings of a binding's mirror. The defaults copy a node as it is; the rest are for hosts that
//! such a copy would harm.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use super::{fault::Faults, text};

/// Which nodes are mirrored, and how their virtual Nodes look.
#[derive(Clone, Debug, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct MirrorSettings {
    /// With false there are no virtual Nodes, and the binding serves only to place etcd.
    #[default(true)]
    pub enabled: bool,
    /// Mirror only the nodes that meet all of these, besides `nodeSelector`.
    #[schemars(length(max = 32))]
    pub match_expressions: Vec<LabelRequirement>,
    /// The most virtual Nodes. On a host that allocates pod CIDRs, each takes one.
    #[schemars(range(min = 0, max = 100_000))]
    pub max_nodes: Option<i32>,
    /// Copy the labels of zones and regions. They then count in the host's topology spread, and in where it makes volumes.
    #[default(true)]
    pub copy_topology: bool,
    /// The zone of a virtual Node that would have none. Name one of the host's: a Node with no zone turns topology-aware routing off.
    #[schemars(transform = text::identifier)]
    pub default_zone: Option<String>,
    /// Copy the allocatable resources. With false a virtual Node has room for no pod, not even one that tolerates every taint.
    #[default(true)]
    pub copy_allocatable: bool,
    /// Give each virtual Node a provider ID that no cloud takes for its own. One that has been given stays.
    #[default(true)]
    #[serde(rename = "providerID")]
    pub provider_id: bool,
}

/// A requirement on one label, as in a Kubernetes label selector.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LabelRequirement {
    /// The label's key.
    #[schemars(transform = text::label_key)]
    pub key: String,
    /// In and NotIn take values. Exists and DoesNotExist take none.
    pub operator: LabelOperator,
    /// The values to compare with.
    #[serde(default)]
    #[schemars(transform = text::label_value, length(max = 64))]
    pub values: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum LabelOperator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl LabelRequirement {
    /// As a term of a selector in a query.
    pub fn to_term(&self) -> String {
        let Self { key, values, .. } = self;
        match self.operator {
            LabelOperator::In => format!("{key} in ({})", values.join(",")),
            LabelOperator::NotIn => format!("{key} notin ({})", values.join(",")),
            LabelOperator::Exists => key.clone(),
            LabelOperator::DoesNotExist => format!("!{key}"),
        }
    }
}

impl MirrorSettings {
    pub fn check(&self, faults: &mut Faults) {
        for (index, requirement) in self.match_expressions.iter().enumerate() {
            let takes_values = matches!(
                requirement.operator,
                LabelOperator::In | LabelOperator::NotIn
            );
            faults.require(
                takes_values != requirement.values.is_empty(),
                &format!("/spec/mirror/matchExpressions/{index}/values"),
                "must be given for In and NotIn, and only for those",
            );
        }
    }
}
