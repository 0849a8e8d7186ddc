//! A StatefulSet of the host's that runs in the lender for the whole of the soak, with a volume for each pod.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::harness::*;

pub const CLASS: &str = "disk";
const NAME: &str = "guest";
const MOST_PODS: u32 = 3;

pub struct Guests<'a> {
    lending: &'a Lending,
    /// What was written to each pod's volume at the start, by the pod's name.
    marks: BTreeMap<String, String>,
}

impl<'a> Guests<'a> {
    pub async fn start(lending: &'a Lending) -> Self {
        lending
            .create_stateful_set(NAME, CLASS, MOST_PODS, json!({}))
            .await;
        let mut marks = BTreeMap::new();
        for number in 0..MOST_PODS {
            let (pod, mark) = (format!("{NAME}-{number}"), unique("mark"));
            lending.until_pod(&pod, "is Ready", is_ready).await;
            let script = format!("echo {mark} >/data/mark; cat /data/mark");
            lending.until_prints(&pod, &script, &mark).await;
            marks.insert(pod, mark);
        }
        Self { lending, marks }
    }

    /// Scales the set, or deletes one of its pods. The host's API server may be down, so this may fail.
    pub async fn change(&self, random: &mut Rng) {
        let number = random.u32(..MOST_PODS);
        let command = if random.bool() {
            format!("scale statefulset {NAME} --replicas={number}")
        } else {
            format!("delete pod {NAME}-{number} --wait=false")
        };
        println!("        kubectl {command}");
        let command = format!("{command} --request-timeout=5s");
        self.lending.tapestry.kubectl(&command, "").await.ok();
    }

    /// Each pod runs once in the lender, on the volume that it began with. Then all is removed.
    pub async fn check_and_remove(&self) {
        let Lending {
            tapestry, lender, ..
        } = self.lending;
        let all = json!({"spec": {"replicas": MOST_PODS}});
        let set = self.lending.apps(&format!("statefulsets/{NAME}"));
        tapestry.kube.patch(&set, all).await;

        for (pod, mark) in &self.marks {
            self.lending.until_prints(pod, "cat /data/mark", mark).await;
            self.lending.until_pod(pod, "is Ready", is_ready).await;
        }
        let lent = async || lender.names(&tapestry.core("pods")).await;
        let is_each_once = |names: &Vec<String>| names.iter().eq(self.marks.keys());
        until("the lender has each pod, and no other", lent, is_each_once).await;
        self.lending.unbind().await;
    }
}
