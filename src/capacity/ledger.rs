//! Running totals for each physical node. A change costs the same however many pods there are.

use std::collections::HashMap;

use parking_lot::Mutex;

use super::amounts::Amounts;
use crate::model::metadata::HasMetadata;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectPath {
    pub namespace: String,
    pub name: String,
}

impl ObjectPath {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self {
            namespace: namespace.into(),
            name: name.into(),
        }
    }

    pub fn of(object: &impl HasMetadata) -> Self {
        Self::new(object.namespace(), object.name())
    }
}

/// What one pod puts on its node.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Load {
    pub node: String,
    pub requests: NodeUse,
    /// The claims of a pod that is not the host's.
    pub claims: Vec<ObjectPath>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeUse {
    /// What the host's pods request, as the host sees it.
    pub guests: Amounts,
    /// What the bound cluster has added to those pods, by defaults and sidecars.
    pub added: Amounts,
    /// What all other pods request.
    pub others: Amounts,
}

#[derive(Default)]
pub struct Ledger(Mutex<Books>);

#[derive(Default)]
struct Books {
    is_complete: bool,
    pods: HashMap<ObjectPath, Load>,
    nodes: HashMap<String, NodeBook>,
    /// The CSI driver of each claim's volume.
    drivers: HashMap<ObjectPath, String>,
}

#[derive(Default)]
struct NodeBook {
    requests: NodeUse,
    /// How many of the others' pods use each claim.
    claims: HashMap<ObjectPath, usize>,
}

impl Ledger {
    /// Says that every pod and volume of the bound cluster has been entered.
    pub fn mark_complete(&self) {
        self.0.lock().is_complete = true;
    }

    /// `None` until the ledger is complete.
    pub fn use_of(&self, node: &str) -> Option<NodeUse> {
        let books = self.0.lock();
        books.is_complete.then(|| books.use_of(node))
    }

    /// How many volumes of a driver the others' pods have on a node.
    pub fn others_volumes(&self, node: &str, driver: &str) -> usize {
        let books = self.0.lock();
        let claims = books.nodes.get(node).into_iter();
        claims
            .flat_map(|node| node.claims.keys())
            .filter(|claim| books.drivers.get(*claim).is_some_and(|its| its == driver))
            .count()
    }

    pub fn set_driver(&self, claim: ObjectPath, driver: Option<&str>) {
        let mut books = self.0.lock();
        match driver {
            Some(driver) => books.drivers.insert(claim, driver.into()),
            None => books.drivers.remove(&claim),
        };
    }

    /// Enters a pod's load, and gives the nodes whose totals changed. `load` is called under the
    /// lock, so an older reading never replaces a newer one.
    pub fn enter(&self, pod: &ObjectPath, load: impl FnOnce() -> Option<Load>) -> Vec<String> {
        let mut books = self.0.lock();
        let load = load();
        books.replace(pod, load)
    }

    /// Enters a pod that is about to be made, unless that would pass one of `limits`. The error is
    /// that resource.
    pub fn reserve(
        &self,
        pod: &ObjectPath,
        load: Load,
        limits: &[(String, i128)],
    ) -> Result<(), String> {
        let mut books = self.0.lock();
        books.replace(pod, None);

        let used = books.use_of(&load.node);
        for (resource, limit) in limits {
            let wanted = load.requests.guests.get(resource);
            let taken = used.guests.get(resource) + used.added.get(resource);
            if wanted > 0 && taken + wanted > *limit {
                return Err(resource.clone());
            }
        }
        books.replace(pod, Some(load));
        Ok(())
    }
}

impl Books {
    fn use_of(&self, node: &str) -> NodeUse {
        let book = self.nodes.get(node);
        book.map(|book| book.requests.clone()).unwrap_or_default()
    }

    fn replace(&mut self, pod: &ObjectPath, new: Option<Load>) -> Vec<String> {
        if self.pods.get(pod) == new.as_ref() {
            return Vec::new();
        }
        let mut changed = Vec::new();
        if let Some(old) = self.pods.remove(pod) {
            self.take_off(&old);
            changed.push(old.node);
        }
        if let Some(new) = new {
            self.put_on(&new);
            changed.push(new.node.clone());
            self.pods.insert(pod.clone(), new);
        }
        changed
    }

    fn put_on(&mut self, load: &Load) {
        let book = self.nodes.entry(load.node.clone()).or_default();
        book.requests.guests.add(&load.requests.guests);
        book.requests.added.add(&load.requests.added);
        book.requests.others.add(&load.requests.others);
        for claim in &load.claims {
            *book.claims.entry(claim.clone()).or_default() += 1;
        }
    }

    fn take_off(&mut self, load: &Load) {
        let Some(book) = self.nodes.get_mut(&load.node) else {
            return;
        };
        book.requests.guests.subtract(&load.requests.guests);
        book.requests.added.subtract(&load.requests.added);
        book.requests.others.subtract(&load.requests.others);
        for claim in &load.claims {
            match book.claims.get_mut(claim) {
                Some(users) if *users > 1 => *users -= 1,
                _ => drop(book.claims.remove(claim)),
            }
        }
        if book.requests == NodeUse::default() {
            self.nodes.remove(&load.node);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn guest(node: &str, cpu: i128) -> Load {
        let mut load = Load {
            node: node.into(),
            ..Load::default()
        };
        load.requests.guests.set("cpu", cpu);
        load
    }

    #[test]
    fn no_order_of_reservations_and_ends_passes_the_limit_or_loses_count() {
        let limits = [("cpu".to_owned(), 1000)];
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let ledger = Ledger::default();
            ledger.mark_complete();
            let mut running = HashMap::new();

            for _ in 0..60 {
                let pod = ObjectPath::new("a", &random.u8(0..8).to_string());
                if running.remove(&pod).is_some() {
                    ledger.enter(&pod, || None);
                } else {
                    let cpu = random.i128(1..600);
                    let fits = running.values().sum::<i128>() + cpu <= 1000;
                    let reserved = ledger.reserve(&pod, guest("n", cpu), &limits);
                    assert_eq!(reserved.is_ok(), fits, "seed {seed}");
                    if fits {
                        running.insert(pod, cpu);
                    }
                }
                let used = ledger.use_of("n").unwrap().guests.get("cpu");
                assert_eq!(used, running.values().sum::<i128>(), "seed {seed}");
            }
        }
    }
}
