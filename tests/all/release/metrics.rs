//! Checks that a running Tapestry serves a release's metrics, with their labels.

use regex::Regex;

use super::fixtures::{Release, read_text};
use crate::harness::{Tapestry, until};

/// These have no series until a bound cluster is probed, which would take another API server.
const NEEDS_A_BINDING: &str = "tapestry_binding_probe_";

/// A series appears with its first value, so the installation needs a cluster with TLS and a backup.
pub async fn assert_served(tapestry: &Tapestry, release: &Release) {
    let frozen = read_text(&release.path("metrics.txt"));
    until(
        "no metric of the release is missing",
        async || missing_series(&frozen, &tapestry.metrics().await),
        Vec::is_empty,
    )
    .await;
}

/// The frozen lines, each a name and then label names, that no sample matches.
fn missing_series(frozen: &str, samples: &str) -> Vec<String> {
    let sample = Regex::new(r"(?m)^(\w+)(.*)$").unwrap();
    let label = Regex::new(r#"(\w+)="[^"]*""#).unwrap();

    let mut served: Vec<Vec<String>> = Vec::new();
    for found in sample.captures_iter(samples) {
        let mut words = vec![found[1].to_string()];
        for pair in label.captures_iter(&found[2]) {
            words.push(pair[1].to_string());
        }
        served.push(words);
    }

    let mut missing = Vec::new();
    for line in frozen.lines() {
        let wanted: Vec<String> = line.split(' ').map(String::from).collect();
        let is_served = served
            .iter()
            .any(|words| wanted.iter().all(|word| words.contains(word)));
        if !is_served && !line.starts_with(NEEDS_A_BINDING) {
            missing.push(line.to_owned());
        }
    }
    missing
}
