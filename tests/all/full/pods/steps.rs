//! Steps that several of these tests share.

use std::{collections::HashSet, sync::Arc};

use futures::StreamExt;
use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;

use crate::harness::*;

/// Cuts the line until the binding has missed its first probe.
pub async fn cut_for_one_probe(lending: &Lending, line: &Line) {
    line.cut();
    let missed = r#"tapestry_binding_probe_duration_seconds_count{result="error"} 1"#;
    lending
        .workers
        .wait_for_metric("a probe misses", missed)
        .await;
    line.mend();
}

/// The part of a pod's spec that keeps it to one node of the lender's.
pub fn on_node(physical: &str) -> Value {
    json!({"nodeSelector": {"tapestry.io/physical-node-name": physical}})
}

pub fn with_classes(classes: &[&str]) -> Value {
    json!({"pods": {"storageClasses": classes}})
}

pub async fn until_refused(lending: &Lending, pod: &str, reason: &str) -> Value {
    let what = format!("has the reason {reason}");
    lending
        .until_pod(pod, &what, |pod| pod["status"]["reason"] == reason)
        .await
}

pub async fn until_unschedulable(lending: &Lending, pod: &str, words: &str) {
    let says_why = |pod: &Value| pod.condition("PodScheduled")["message"].mentions(words);
    lending
        .until_pod(pod, &format!("is unschedulable for {words:?}"), says_why)
        .await;
}

/// Notes each pod that gets a node in the lent namespace, and so may have run.
pub struct Runs {
    names_and_uids: Arc<Mutex<HashSet<(String, String)>>>,
    _task: AbortOnDropHandle<()>,
}

impl Runs {
    pub async fn watch(lending: &Lending) -> Self {
        let path = lending
            .tapestry
            .core("pods?fieldSelector=spec.nodeName!%3D");
        let mut events = lending.lender.follow(&path).await;
        let names_and_uids = Arc::new(Mutex::new(HashSet::new()));
        let seen = names_and_uids.clone();
        let task = tokio::spawn(async move {
            while let Some(event) = events.next().await {
                let metadata = &event["object"]["metadata"];
                let run = (
                    metadata["name"].text().to_owned(),
                    metadata["uid"].text().to_owned(),
                );
                seen.lock().insert(run);
            }
        });
        Self {
            names_and_uids,
            _task: AbortOnDropHandle::new(task),
        }
    }

    pub fn of(&self, pod: &str) -> usize {
        self.names_and_uids
            .lock()
            .iter()
            .filter(|(name, _)| name == pod)
            .count()
    }
}
