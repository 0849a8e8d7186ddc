//! The pods that a binding holds, and the ConfigMaps and Secrets that they use. No I/O.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::work::{Subject, Work};
use crate::capacity::ObjectPath;

#[derive(Default)]
pub struct Uses {
    by_pod: HashMap<ObjectPath, BTreeSet<Work>>,
    users: BTreeMap<Work, usize>,
}

impl Uses {
    /// With `None` the pod is not held. Gives the sources that have lost their last user.
    pub fn set(&mut self, pod: ObjectPath, sources: Option<BTreeSet<Work>>) -> Vec<Work> {
        for source in sources.iter().flatten() {
            *self.users.entry(source.clone()).or_default() += 1;
        }
        let before = match sources {
            Some(sources) => self.by_pod.insert(pod, sources),
            None => self.by_pod.remove(&pod),
        };

        let mut unused = Vec::new();
        for source in before.into_iter().flatten() {
            match self.users.get_mut(&source) {
                Some(users) if *users > 1 => *users -= 1,
                _ => {
                    self.users.remove(&source);
                    unused.push(source);
                }
            }
        }
        unused
    }

    pub fn is_used(&self, source: &Work) -> bool {
        self.users.contains_key(source)
    }

    pub fn sources_in(&self, namespace: &str) -> Vec<Work> {
        let mut sources = Vec::new();
        for subject in [Subject::ConfigMap, Subject::Secret] {
            let from_first = self
                .users
                .range(subject.named(namespace, "")..)
                .map(|(source, _)| source);
            let within = from_first
                .take_while(|source| source.subject == subject && source.namespace == namespace);
            sources.extend(within.cloned());
        }
        sources
    }

    pub fn pod_count(&self) -> usize {
        self.by_pod.len()
    }
}
