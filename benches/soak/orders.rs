//! What a portal would order, and its record of what was accepted.

use std::collections::BTreeMap;

use crate::{Subject, harness::*};

#[derive(Clone)]
pub struct Order {
    method: &'static str,
    pub path: String,
    pub spec: Value,
    key: String,
    /// For a backup: a key that was acknowledged before it was ordered.
    pub must_hold: Option<String>,
}

#[derive(Default)]
pub struct Ledger {
    /// By the path of the operation.
    pub accepted: BTreeMap<String, Order>,
    /// Those that got no answer, or a 503. They are sent again under the same idempotency key.
    unsure: Vec<Order>,
}

impl Ledger {
    pub async fn order(
        &mut self,
        subject: &Subject<'_>,
        bucket: &Bucket,
        random: &mut fastrand::Rng,
    ) {
        let (etcd, versions) = (&subject.etcd, versions());
        let change = |spec| Order {
            method: "PATCH",
            path: etcd.path.clone(),
            spec,
            key: unique("k"),
            must_hold: None,
        };
        let order = match random.u8(..8) {
            0..3 => change(json!({"size": random.choice([3, 5])})),
            3..6 => change(json!({"version": random.choice(&versions[1..])})),
            _ => Order {
                method: "PUT",
                path: format!("etcdbackups/{}", unique("b")),
                must_hold: subject
                    .writer
                    .acknowledged
                    .lock()
                    .last()
                    .map(|(key, ..)| key.clone()),
                ..change(bucket.spec(json!({"clusterName": etcd.name, "deletionPolicy": "Delete"})))
            },
        };
        println!(
            "        {} {} {:.24}",
            order.method,
            order.path,
            order.spec.to_string()
        );
        self.send(etcd.tapestry, order).await;
    }

    pub async fn send_again(&mut self, tapestry: &Tapestry) {
        for order in std::mem::take(&mut self.unsure) {
            until(
                "it is accepted",
                async || Self::try_send(tapestry, &order).await,
                Option::is_some,
            )
            .await;
            self.send(tapestry, order).await;
        }
        assert!(
            self.unsure.is_empty(),
            "a request that was accepted is refused when it is repeated"
        );
    }

    async fn send(&mut self, tapestry: &Tapestry, order: Order) {
        match Self::try_send(tapestry, &order).await {
            Some(operation) => drop(self.accepted.insert(operation, order)),
            None => self.unsure.push(order),
        }
    }

    async fn try_send(tapestry: &Tapestry, order: &Order) -> Option<String> {
        let request = tapestry
            .request(order.method, &order.path)
            .bearer_auth(&tapestry.token)
            .header("idempotency-key", &order.key);
        let reply = request
            .json(&json!({"spec": order.spec}))
            .send()
            .await
            .ok()
            .filter(|reply| reply.status() != 503)?;
        assert_eq!(reply.status(), 202, "{:?}", reply.text().await);
        Some(format!(
            "/operations/{}",
            reply.json::<Value>().await.unwrap()["id"].text()
        ))
    }
}
