//! What a portal would order, and its record of what was accepted.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::{
    harness::*,
    workload::{Workload, patches},
};

pub struct Order {
    method: &'static str,
    pub path: String,
    /// Null for an action.
    pub spec: Value,
    idempotency_key: String,
    /// For a backup: a key that was acknowledged before it was ordered.
    pub must_hold: Option<String>,
}

impl Order {
    fn random(workload: &Workload<'_>, random: &mut Rng) -> Self {
        match random.u8(..10) {
            8.. if let Some(user) = &workload.user => Self::rotation(user),
            0..3 => Self::change(workload, json!({"size": random.choice([3, 5])})),
            3..6 => Self::change(workload, json!({"version": random.choice(patches())})),
            _ => Self::backup(workload),
        }
    }

    fn change(workload: &Workload<'_>, spec: Value) -> Self {
        Self {
            method: "PATCH",
            path: workload.etcd.path.clone(),
            spec,
            idempotency_key: unique("k"),
            must_hold: None,
        }
    }

    fn rotation(user: &Account) -> Self {
        Self {
            method: "POST",
            path: format!("{}/rotate", user.path),
            spec: Value::Null,
            idempotency_key: unique("k"),
            must_hold: None,
        }
    }

    fn backup(workload: &Workload<'_>) -> Self {
        let spec = json!({"clusterName": workload.etcd.name, "deletionPolicy": "Delete"});
        Self {
            method: "PUT",
            path: format!("etcdbackups/{}", unique("b")),
            spec: merged(spec, workload.storage.clone()),
            idempotency_key: unique("k"),
            must_hold: workload.last_acknowledged_key(),
        }
    }

    /// Returns the path of the operation, or None if there was no answer or a 503.
    async fn try_send(&self, tapestry: &Tapestry) -> Option<String> {
        let mut request = tapestry
            .request(self.method, &self.path)
            .bearer_auth(&tapestry.token)
            .header("idempotency-key", &self.idempotency_key);
        if !self.spec.is_null() {
            request = request.json(&json!({"spec": self.spec}));
        }
        let reply = request.send().await.ok()?;
        if reply.status() == 503 {
            return None;
        }

        assert_eq!(reply.status(), 202, "{:?}", reply.text().await);
        let operation: Value = reply.json().await.unwrap();
        Some(operation_path(&operation))
    }
}

#[derive(Default)]
pub struct Ledger {
    /// By the path of the operation.
    pub accepted: BTreeMap<String, Order>,
    /// Those that got no answer, or a 503. They are sent again under the same idempotency key.
    unanswered: Vec<Order>,
}

impl Ledger {
    /// Sends one order, drawn at random.
    pub async fn order(&mut self, workload: &Workload<'_>, random: &mut Rng) {
        let order = Order::random(workload, random);
        let spec = order.spec.to_string();
        println!("        {} {} {spec:.24}", order.method, order.path);
        self.send(workload.etcd.tapestry, order).await;
    }

    /// Sends each unanswered order until it is accepted, and then once more.
    pub async fn send_again(&mut self, tapestry: &Tapestry) {
        for order in std::mem::take(&mut self.unanswered) {
            let attempt = async || order.try_send(tapestry).await;
            until("it is accepted", attempt, Option::is_some).await;
            self.send(tapestry, order).await;
        }
        assert!(
            self.unanswered.is_empty(),
            "a request that was accepted is refused when it is repeated"
        );
    }

    async fn send(&mut self, tapestry: &Tapestry, order: Order) {
        match order.try_send(tapestry).await {
            Some(operation) => {
                self.accepted.insert(operation, order);
            }
            None => self.unanswered.push(order),
        }
    }
}
