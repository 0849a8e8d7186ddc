//! Every value of a release's Helm chart must still exist. Helm ignores one that does not.

use std::path::Path;

use serde_json::{Value, json};

use super::{
    fixtures::{Release, read_text, repository_path},
    schema::entries,
};

fn read_values(path: &Path) -> Value {
    serde_saphyr::from_str(&read_text(path)).unwrap()
}

fn missing_values(place: &str, frozen: &Value, today: &Value) -> Vec<String> {
    let mut missing = Vec::new();
    for (key, frozen_value) in entries(frozen) {
        let place = format!("{place}.{key}");
        match today.get(key) {
            Some(value) => missing.extend(missing_values(&place, frozen_value, value)),
            None => missing.push(format!("{place} is gone")),
        }
    }
    missing
}

#[test]
fn the_chart_has_every_value_that_each_release_had() {
    let today = read_values(&repository_path("deploy/helm/tapestry/values.yaml"));
    for release in Release::all() {
        let frozen = read_values(&release.path("chart-values.yaml"));
        release.assert_compatible(&missing_values("", &frozen, &today));
    }
}

#[test]
fn a_nested_value_that_goes_is_reported() {
    let frozen = json!({"api": {"replicas": 2, "tlsSecret": ""}});
    let today = json!({"api": {"replicas": 3, "added": true}});
    let missing = missing_values("", &frozen, &today);
    assert_eq!(missing, [".api.tlsSecret is gone"]);
}
