//! Keeps the count of bindings in each phase up to date. It reads only the cache.

use std::time::Duration;

use kube::api::DynamicObject;
use tokio::time::interval;

use crate::{
    k8s::host::Host,
    metrics::{METRICS, label_set},
    model::{kind::Kind, phase::Phase},
};

const COUNT_EVERY: Duration = Duration::from_secs(2);

/// Never returns.
pub async fn keep_updated(host: &Host) {
    let mut ticks = interval(COUNT_EVERY);
    loop {
        ticks.tick().await;
        let bindings = host.cache(Kind::ClusterBinding).all();
        for phase in [Phase::Pending, Phase::Ready, Phase::Failed] {
            let in_phase = bindings.iter().filter(|binding| is_in(binding, phase));
            METRICS
                .bindings
                .get_or_create(&label_set([("phase", phase.as_ref())]))
                .set(in_phase.count() as f64);
        }
    }
}

fn is_in(binding: &DynamicObject, phase: Phase) -> bool {
    let has_phase = binding.data["status"]["phase"].is_string();
    if !has_phase {
        return phase == Phase::Pending;
    }
    Phase::of(binding) == Some(phase)
}
