use clap::Parser;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    Restore,
    plan::{Observed, plan},
};
use crate::{
    client::{error::Result, resource::Typed},
    model::kind::Kind,
};

#[derive(Parser)]
struct Line {
    #[command(flatten)]
    restore: Restore,
}

fn observed() -> Observed {
    let backup = |name, mut spec: Value, status| {
        json_patch::merge(
            &mut spec,
            &json!({"clusterName": "orders", "storeName": "main"}),
        );
        Typed::sample(name, spec, status)
    };
    let completed = |time| json!({"phase": "Completed", "completionTime": time});
    let spec = json!({"size": 5, "paused": true, "service": {"type": "NodePort"}});
    Observed {
        key: Kind::EtcdCluster.key("shop", "orders"),
        cluster: Some(Typed::sample("orders", spec, json!({"lastBackup": "own"}))),
        backups: vec![
            backup("own", json!({}), completed("2026-01-01T00:00:00Z")),
            backup(
                "of-a-namesake",
                json!({}),
                completed("2026-02-01T00:00:00Z"),
            ),
            backup(
                "nightly",
                json!({"schedule": "@daily", "continuous": {}}),
                json!({}),
            ),
        ],
        undone: None,
        stored_version: None,
    }
}

fn spec(flags: &str, observed: &Observed) -> Result<Value> {
    let line = Line::parse_from(format!("restore orders {flags}").split_whitespace());
    Ok(plan(&line.restore, observed, Timestamp::UNIX_EPOCH)?.body())
}

#[test]
fn the_flags_choose_the_type_and_the_source() {
    for (flags, restore_type, pointer, source) in [
        ("", "Replace", "/backupName", "own"),
        ("--to latest", "Replace", "/backupName", "nightly"),
        (
            "--revision 7 --prefix /a",
            "Merge",
            "/backupName",
            "nightly",
        ),
        ("--claim old --as copy", "New", "/claimName", "old"),
        (
            "--store main --to latest",
            "Replace",
            "/location/object",
            "shop/orders",
        ),
    ] {
        let spec = spec(flags, &observed()).unwrap();
        assert_eq!(spec["restoreType"], restore_type, "{flags}");
        assert_eq!(spec.pointer(pointer).unwrap(), source, "{flags}");
    }
    for flags in ["--survivor", "--size 1", "--store main"] {
        assert!(spec(flags, &observed()).is_err(), "{flags}");
    }
}

#[test]
fn a_new_cluster_is_like_the_original_if_there_is_one() {
    let template = &spec("--as copy", &observed()).unwrap()["clusterTemplate"];
    assert_eq!(
        (&template["size"], &template["paused"]),
        (&json!(5), &json!(false))
    );
    assert!(template["service"].is_null());

    let gone = Observed {
        cluster: None,
        ..observed()
    };
    assert!(spec("", &gone).unwrap()["clusterTemplate"].is_null());
    assert_eq!(
        spec("--size 1", &gone).unwrap()["clusterTemplate"],
        json!({"size": 1})
    );
}

#[test]
fn the_newest_backup_is_taken_although_the_cluster_has_not_heard_of_it() {
    let mut observed = observed();
    observed.cluster.as_mut().unwrap().status.cluster_id = Some("1a".into());
    observed.backups[1].status.cluster_id = Some("1a".into());
    assert_eq!(
        spec("", &observed).unwrap()["backupName"],
        observed.backups[1].name()
    );
}

#[test]
fn a_source_that_does_not_fit_the_words_is_named_or_refused() {
    let mut observed = observed();
    assert!(spec("--from own --to latest", &observed).is_err());

    observed.backups[0].spec.cluster_name = "carts".into();
    let line = Line::parse_from(["restore", "orders", "--from", "own"]);
    let source = plan(&line.restore, &observed, Timestamp::UNIX_EPOCH)
        .unwrap()
        .source;
    assert!(source.contains("another cluster, carts"), "{source}");

    observed.cluster = None;
    assert!(spec("--from own", &observed).is_err());
}
