//! Every object that a row becomes.

use super::{Bridge, decide::Step, materialize};
use crate::{
    model::kind::Kind,
    snapshots::{check, parse, written},
    store::{Row, Store},
};

#[test]
fn a_row_becomes_the_objects_in_its_snapshot() {
    check("rows", |given| {
        written(async |host| {
            let cipher = "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="
                .parse()
                .unwrap();
            // It connects on first use, and is never used.
            let store = Store::new("postgres://127.0.0.1:1/none".parse().unwrap(), 2, cipher);
            let key = parse::<Kind>(&given["kind"]).key("team-a", given["name"].as_str().unwrap());
            let plain = given["credential"].as_str();
            let row = Row {
                generation: 3,
                labels: parse(&given["labels"]),
                annotations: parse(&given["annotations"]),
                requests: parse(&given["requests"]),
                spec: given["spec"].clone(),
                status: parse(&given["status"]),
                credential: plain.map(|plain| store.cipher.seal(&key, plain.as_bytes()).unwrap()),
                ..Row::blank(key, "id-1".into())
            };
            let existing = parse::<Option<_>>(&given["existing"]);
            let step = if existing.is_some() {
                Step::Update
            } else {
                Step::Create
            };
            let bridge = Bridge {
                host,
                store,
                queue: Default::default(),
            };
            materialize::perform(&bridge, step, Some(&row), existing.as_ref())
                .await
                .unwrap();
        })
    });
}
