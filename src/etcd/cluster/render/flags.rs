//! etcd's command line, which differs by version.

use super::TLS_FOLDER;
use crate::{
    etcd::{
        cluster::{
            names::{Names, PEER_PORT},
            record::Config,
        },
        dial::CLIENT_PORT,
        pod::DATA_DIR,
    },
    model::{cluster::CompactionMode, units::duration, version::Version},
};

pub const METRICS_PORT: u16 = 2381;

pub fn command(names: &Names, member: &str, config: &Config) -> Vec<String> {
    let addresses = [
        "/usr/local/bin/etcd".into(),
        format!("--name={member}"),
        format!("--data-dir={DATA_DIR}"),
        format!("--listen-client-urls={}", names.url("0.0.0.0", CLIENT_PORT)),
        format!("--listen-peer-urls={}", names.url("0.0.0.0", PEER_PORT)),
        format!("--listen-metrics-urls=http://0.0.0.0:{METRICS_PORT}"),
        format!("--advertise-client-urls={}", names.client_url(member)),
        format!("--initial-advertise-peer-urls={}", names.peer_url(member)),
    ];
    addresses.into_iter().chain(settings(config)).collect()
}

fn settings(config: &Config) -> Vec<String> {
    let version: Version = config.version.parse().unwrap_or_default();
    let mut flags = vec![format!("--quota-backend-bytes={}", config.quota)];
    if version.minor < 5 {
        flags.extend(["--pre-vote".into(), "--logger=zap".into()]);
    }
    let retention = &config.compaction.retention;
    let compaction = match config.compaction.mode {
        CompactionMode::Periodic => {
            Some(("periodic", format!("{}s", duration(retention).as_secs())))
        }
        CompactionMode::Revision => Some(("revision", retention.clone())),
        CompactionMode::Off => None,
    };
    flags.extend(compaction.into_iter().flat_map(|(mode, kept)| {
        [
            format!("--auto-compaction-mode={mode}"),
            format!("--auto-compaction-retention={kept}"),
        ]
    }));
    let tuning = [
        ("heartbeat-interval", config.tuning.heartbeat_interval),
        ("election-timeout", config.tuning.election_timeout),
        ("snapshot-count", config.tuning.snapshot_count),
        ("max-request-bytes", config.tuning.max_request_bytes),
        ("max-txn-ops", config.tuning.max_txn_ops),
    ];
    flags.extend(
        tuning
            .into_iter()
            .filter_map(|(flag, value)| Some(format!("--{flag}={}", value?))),
    );
    if config.trust.is_some() {
        for (side, leaf, ca) in [("", "server", "client-ca"), ("peer-", "peer", "peer-ca")] {
            flags.push(format!("--{side}client-cert-auth"));
            flags.push(format!("--{side}cert-file={TLS_FOLDER}/{leaf}.crt"));
            flags.push(format!("--{side}key-file={TLS_FOLDER}/{leaf}.key"));
            flags.push(format!("--{side}trusted-ca-file={TLS_FOLDER}/{ca}.crt"));
        }
        // Peers would look a joining member's address up before DNS has it. The peer CA signs nothing else, so this is safe.
        flags.push(format!(
            "--{}peer-skip-client-san-verification",
            if version.minor < 6 {
                "experimental-"
            } else {
                ""
            }
        ));
    }
    flags
}

/// Under a NOSPACE alarm a member still serves reads and deletes, so it stays ready.
pub fn readiness_path(config: &Config) -> &'static str {
    if config.version.parse().is_ok_and(Version::has_readyz) {
        "/readyz"
    } else {
        "/health?serializable=true&exclude=NOSPACE"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_version_gets_only_flags_and_probes_that_it_has() {
        let table = [
            ("3.4.23", true, true, "/health"),
            ("3.4.29", true, true, "/readyz"),
            ("3.5.10", false, true, "/health"),
            ("3.5.11", false, true, "/readyz"),
            ("3.6.9", false, false, "/readyz"),
            ("3.7.0", false, false, "/readyz"),
        ];
        for (version, pre_vote, experimental, probe) in table {
            let config = Config {
                version: version.into(),
                trust: Some("epoch".into()),
                ..Config::default()
            };
            let line = settings(&config).join(" ");
            assert_eq!(
                (
                    line.contains("--pre-vote"),
                    line.contains("--experimental-")
                ),
                (pre_vote, experimental),
                "{version}"
            );
            assert!(
                line.contains("peer-skip-client-san-verification")
                    && !line.contains("force-new-cluster"),
                "{version}"
            );
            assert!(readiness_path(&config).starts_with(probe), "{version}");
        }
    }
}
