//! The rules of an EtcdCluster's spec that its schema cannot express.

use std::net::IpAddr;

use super::{
    cluster::{CompactionMode, EtcdClusterSpec, ServiceType, Storage, Tls},
    cluster_status::EtcdClusterStatus,
    fault::Faults,
    kind::Kind,
    object::Spec,
    pod::{Amounts, PodSettings},
    policy::Policy,
    text,
    units::duration,
    version::Version,
};

impl Spec for EtcdClusterSpec {
    const KIND: Kind = Kind::EtcdCluster;
    type Status = EtcdClusterStatus;

    fn check(&self, old: Option<&Self>, policy: &Policy, faults: &mut Faults) {
        faults.require(
            self.size % 2 == 1,
            "/spec/size",
            "must be odd: 1, 3, 5, 7 or 9",
        );
        if let Some(refusal) = self.version.parse().map_or_else(Some, Version::refusal) {
            faults.add("/spec/version", refusal);
        }
        if !policy.repositories.contains(&self.repository) {
            faults.add(
                "/spec/repository",
                format!(
                    "is not allowed here; use one of {}",
                    policy.repositories.join(", ")
                ),
            );
        }
        faults.require(
            duration(&self.healing.replace_after).as_secs() >= 10,
            "/spec/healing/replaceAfter",
            "must be at least 10s",
        );
        check_storage(&self.storage, old.map(|old| &old.storage), faults);
        check_tls(&self.security.tls, old.map(|old| &old.security.tls), faults);
        check_pod(&self.pod, faults);
        self.check_service(faults);
        self.check_etcd_settings(faults);
        self.check_resources(faults);
        if let Some(old) = old {
            faults.fixed(&self.placement, &old.placement, "/spec/placement");
        }
    }
}

impl EtcdClusterSpec {
    fn check_service(&self, faults: &mut Faults) {
        let Some(service) = &self.service else { return };
        let (ranges, pointer) = (
            &service.load_balancer_source_ranges,
            "/spec/service/loadBalancerSourceRanges",
        );
        faults.require(
            ranges.is_empty() || service.r#type == ServiceType::LoadBalancer,
            pointer,
            "needs the type LoadBalancer",
        );
        faults.require(
            ranges.iter().all(|range| is_network(range)),
            pointer,
            "must be networks such as 10.0.0.0/8",
        );
        text::check_keys(&service.annotations, "/spec/service/annotations", faults);
    }

    fn check_etcd_settings(&self, faults: &mut Faults) {
        let (retention, pointer) = (&self.compaction.retention, "/spec/compaction/retention");
        match self.compaction.mode {
            CompactionMode::Periodic => faults.require(
                text::DURATION.fits(retention) && duration(retention).is_positive(),
                pointer,
                "must be a duration such as 1h when the mode is Periodic",
            ),
            CompactionMode::Revision => faults.require(
                retention.parse::<i32>().is_ok_and(i32::is_positive),
                pointer,
                "must be a number such as \"10000\" when the mode is Revision",
            ),
            CompactionMode::Off => {}
        }
        let tuning = self.tuning.clone().unwrap_or_default();
        let roomy = tuning.election_timeout.unwrap_or(1000)
            >= tuning.heartbeat_interval.unwrap_or(100).saturating_mul(5);
        faults.require(
            roomy,
            "/spec/tuning/electionTimeout",
            "must be at least five times heartbeatInterval",
        );
    }

    fn check_resources(&self, faults: &mut Faults) {
        let resources = self.resources.clone().unwrap_or_default();
        let each = |amounts: Option<Amounts>| {
            let amounts = amounts.unwrap_or_default();
            [
                ("cpu", amounts.cpu),
                ("memory", amounts.memory),
                ("ephemeral-storage", amounts.ephemeral_storage),
            ]
        };
        for ((name, request), (_, limit)) in each(resources.requests)
            .into_iter()
            .zip(each(resources.limits))
        {
            let fits = request
                .zip(limit)
                .is_none_or(|(request, limit)| request.millis() <= limit.millis());
            faults.require(
                fits,
                &format!("/spec/resources/requests/{name}"),
                "must not exceed the limit",
            );
        }
    }
}

fn check_storage(storage: &Storage, old: Option<&Storage>, faults: &mut Faults) {
    let size = storage.size.bytes();
    faults.require(
        size >= 64 << 20,
        "/spec/storage/size",
        "must be at least 64Mi",
    );
    let quota_fits = storage
        .quota
        .as_ref()
        .is_none_or(|quota| (1 << 20..size).contains(&quota.bytes()));
    faults.require(
        quota_fits,
        "/spec/storage/quota",
        "must be at least 1Mi, and less than size",
    );
    let Some(old) = old else { return };
    faults.require(
        size >= old.size.bytes(),
        "/spec/storage/size",
        "can only grow",
    );
    if old.storage_class_name.is_some() {
        faults.fixed(
            &storage.storage_class_name,
            &old.storage_class_name,
            "/spec/storage/storageClassName",
        );
    }
}

fn check_tls(tls: &Tls, old: Option<&Tls>, faults: &mut Faults) {
    let needs_ca = tls.enabled && !tls.auto_tls;
    faults.require(
        tls.ca_secret.is_some() == needs_ca,
        "/spec/security/tls/caSecret",
        "must be set when TLS is enabled and autoTLS is false, and only then",
    );
    let lasts = (30..=3650 * 86_400).contains(&duration(&tls.validity).as_secs());
    faults.require(
        lasts,
        "/spec/security/tls/validity",
        "must be between 30s and 3650d",
    );
    for (index, name) in tls.extra_sans.iter().enumerate() {
        let valid = name.parse::<IpAddr>().is_ok()
            || text::OBJECT_NAME.fits(&name.trim_start_matches("*.").to_lowercase());
        faults.require(
            valid,
            &format!("/spec/security/tls/extraSANs/{index}"),
            "must be a host name or an IP address, with no port",
        );
    }
    if let Some(old) = old {
        faults.fixed(tls.enabled, old.enabled, "/spec/security/tls/enabled");
        faults.fixed(tls.auto_tls, old.auto_tls, "/spec/security/tls/autoTLS");
    }
}

fn check_pod(pod: &PodSettings, faults: &mut Faults) {
    let system = pod
        .priority_class_name
        .as_ref()
        .is_some_and(|class| class.starts_with("system-"));
    faults.require(
        !system,
        "/spec/pod/priorityClassName",
        "must not be a system-* class",
    );
    text::check_keys(&pod.node_selector, "/spec/pod/nodeSelector", faults);
    text::check_keys(&pod.annotations, "/spec/pod/annotations", faults);
    // Each member's copy is kept in one ConfigMap.
    let bytes: usize = pod
        .annotations
        .iter()
        .chain(&pod.node_selector)
        .map(|(key, value)| key.len() + value.len())
        .sum();
    faults.require(
        bytes <= 16 << 10,
        "/spec/pod",
        "annotations and nodeSelector may hold 16 KiB together",
    );
    for (index, toleration) in pod.tolerations.iter().enumerate() {
        let pointer = format!("/spec/pod/tolerations/{index}");
        match toleration.operator.as_deref() {
            Some("Exists") => faults.require(
                toleration.value.as_ref().is_none_or(String::is_empty),
                &pointer,
                "the operator Exists takes no value",
            ),
            _ => faults.require(
                toleration.key.is_some(),
                &pointer,
                "needs a key, or the operator Exists",
            ),
        }
        let evicts = toleration.effect.as_deref() == Some("NoExecute");
        faults.require(
            toleration.toleration_seconds.is_none() || evicts,
            &pointer,
            "tolerationSeconds needs the effect NoExecute",
        );
    }
}

fn is_network(text: &str) -> bool {
    let parts = text.split_once('/').and_then(|(address, bits)| {
        Some((address.parse::<IpAddr>().ok()?, bits.parse::<u8>().ok()?))
    });
    parts.is_some_and(|(address, bits)| bits <= if address.is_ipv4() { 32 } else { 128 })
}
