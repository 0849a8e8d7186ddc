//! The terms on which a bound cluster lends capacity to the host's pods, and the names by which lent
//! things are known.

use std::{collections::BTreeMap, net::IpAddr};

use ipnet::IpNet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    fault::Faults,
    labels::{self, Labels},
    metadata::HasMetadata,
    pod::Toleration,
    pod_rules::check_tolerations,
    text,
    units::Quantity,
};

/// On a namespace of a bound cluster: the binding that it is lent to.
pub const LENT_TO: &str = "tapestry.io/lent-to";
/// The key of the taint on a virtual Node that takes no new pod. Its value says why.
pub const NOT_LENT_TAINT: &str = "tapestry.io/not-lent";
/// On a virtual Node: the physical node's `kubernetes.io/hostname`, which a volume may be tied to.
pub const PHYSICAL_HOSTNAME: &str = "physical.tapestry.io/hostname";
/// With a driver's name, the label of a virtual Node whose physical node has that CSI driver.
pub const DRIVER_LABEL_PREFIX: &str = "csi.tapestry.io/";
/// Why a binding cannot both run pods and host an etcd cluster that has no TLS.
pub const NEEDS_TLS: &str = "must be true on a ClusterBinding that runs pods, since any of them could read and write this cluster";

const LENT_DRIVER_SUFFIX: &str = ".tapestry.io";
const MAX_LIMITS: usize = 32;
const MAX_DRIVER_LENGTH: usize = 63;

/// Who may run pods on a bound cluster, and what they may use.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct LendingSettings {
    /// The tenants that may run pods here. The bound cluster must lend each a namespace of the same name.
    #[schemars(transform = text::namespace, length(max = 1000))]
    pub namespaces: Vec<String>,
    /// The most that is lent of each node, by resource: a quantity, or a percentage of what the node can allocate.
    #[schemars(transform = text::quantity_or_percentage)]
    pub limits: BTreeMap<String, Limit>,
    /// The bound cluster's storage classes that are on offer. Each gets a class BINDING-CLASS on the host.
    #[schemars(transform = text::resource_name, length(max = 64))]
    pub storage_classes: Vec<String>,
    /// The taints of physical nodes that the pods tolerate. A node with any other takes no new pod.
    #[schemars(length(max = 32))]
    pub tolerations: Vec<Toleration>,
    /// The bound cluster's PriorityClass that the pods run with.
    #[schemars(transform = text::object_name)]
    pub priority_class_name: Option<String>,
    /// The bound cluster's pod ranges that are routed to and from the host. Only addresses in them are published.
    #[serde(rename = "routedCIDRs")]
    #[schemars(transform = text::cidr, length(max = 64))]
    pub routed_cidrs: Vec<String>,
    /// The host's API server as the pods reach it. With it they get tokens of their service accounts.
    #[serde(rename = "hostAPIServer")]
    #[schemars(transform = text::api_server)]
    pub host_api_server: Option<String>,
}

/// A quantity, or a percentage such as `50%`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub struct Limit(Quantity);

impl Limit {
    /// In thousandths, for a node that can allocate `whole` thousandths.
    pub fn of(&self, whole: i128) -> i128 {
        let text = self.0.to_string();
        match text.strip_suffix('%').map(str::parse::<i128>) {
            Some(Ok(percent)) => whole.saturating_mul(percent) / 100,
            Some(Err(_)) | None => self.0.millis(),
        }
    }
}

/// What a bound cluster lends, over all its mirrored nodes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LentCapacity {
    /// What the host's pods may request in all, by resource.
    pub lent: Labels,
    /// What they request now.
    pub used: Labels,
}

impl LendingSettings {
    pub fn is_routed(&self, address: &str) -> bool {
        let Ok(address) = address.parse::<IpAddr>() else {
            return false;
        };
        let mut networks = self
            .routed_cidrs
            .iter()
            .flat_map(|cidr| cidr.parse::<IpNet>());
        networks.any(|network| network.contains(&address))
    }

    pub(super) fn check(&self, faults: &mut Faults) {
        labels::check_keys(&self.limits, "/spec/pods/limits", faults);
        faults.require(
            self.limits.len() <= MAX_LIMITS,
            "/spec/pods/limits",
            "may name at most 32 resources",
        );
        check_tolerations(&self.tolerations, "/spec/pods/tolerations", faults);
        for (index, cidr) in self.routed_cidrs.iter().enumerate() {
            faults.require(
                cidr.parse::<IpNet>().is_ok(),
                &format!("/spec/pods/routedCIDRs/{index}"),
                "must be a network such as 10.0.0.0/8",
            );
        }
        if let Some(server) = &self.host_api_server {
            faults.require(
                url::Url::parse(server).is_ok(),
                "/spec/pods/hostAPIServer",
                "must be a URL such as https://host.example.com:6443",
            );
        }
    }
}

/// The finalizer with which a binding holds a pod or a claim of the host.
pub fn finalizer(binding: &str) -> String {
    format!("lent.tapestry.io/{binding}")
}

pub fn is_held_by(object: &impl HasMetadata, binding: &str) -> bool {
    let finalizers = object.metadata().finalizers.as_ref();
    finalizers.is_some_and(|finalizers| finalizers.contains(&finalizer(binding)))
}

/// The name under which the host knows a bound cluster's CSI driver.
///
/// The scheduler counts a new claim against its class's provisioner, and a bound one against its
/// volume's driver, so an attach limit holds only if those have one name. It cannot be the real
/// name: the same driver on the host would then provision and delete these volumes.
pub fn lent_driver(driver: &str) -> String {
    let plain = format!("{driver}{LENT_DRIVER_SUFFIX}");
    if plain.len() <= MAX_DRIVER_LENGTH && text::OBJECT_NAME.fits(&plain) {
        return plain;
    }
    format!("{}{LENT_DRIVER_SUFFIX}", text::digest(driver, 20))
}
