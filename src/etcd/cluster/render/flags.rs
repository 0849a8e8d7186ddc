//! etcd's command line and probe, which differ by version.

use crate::{
    agent::task::DATA_DIR,
    dial::CLIENT_PORT,
    etcd::cluster::{
        names::{METRICS_PORT, Names, PEER_PORT},
        record::MemberConfig,
    },
    model::{
        cluster::{Compaction, CompactionMode, Tuning},
        units::duration,
        version::Version,
    },
};

pub const QUOTA_FLAG: &str = "--quota-backend-bytes=";
pub const TLS_FOLDER: &str = "/etc/etcd/tls";
/// The ports that a member listens on, by name.
pub const PORTS: [(&str, u16); 3] = [
    ("client", CLIENT_PORT),
    ("peer", PEER_PORT),
    ("metrics", METRICS_PORT),
];

pub fn command(names: &Names, member: &str, config: &MemberConfig) -> Vec<String> {
    let mut command = vec![
        "/usr/local/bin/etcd".into(),
        format!("--name={member}"),
        format!("--data-dir={DATA_DIR}"),
        format!("--listen-client-urls={}", names.url("0.0.0.0", CLIENT_PORT)),
        format!("--listen-peer-urls={}", names.url("0.0.0.0", PEER_PORT)),
        format!("--listen-metrics-urls=http://0.0.0.0:{METRICS_PORT}"),
        format!("--advertise-client-urls={}", names.client_url(member)),
        format!("--initial-advertise-peer-urls={}", names.peer_url(member)),
    ];
    command.extend(config_flags(config));
    command
}

/// Under a NOSPACE alarm a member still serves reads and deletes, so it stays ready.
pub fn readiness_path(config: &MemberConfig) -> &'static str {
    if config.version.parse().is_ok_and(Version::has_readyz) {
        "/readyz"
    } else {
        "/health?serializable=true&exclude=NOSPACE"
    }
}

fn config_flags(config: &MemberConfig) -> Vec<String> {
    let version = config.etcd_version();
    let mut flags = vec![format!("{QUOTA_FLAG}{}", config.quota)];
    // These are the defaults from 3.5 on.
    if version.minor < 5 {
        flags.push("--pre-vote".into());
        flags.push("--logger=zap".into());
    }
    flags.extend(compaction_flags(&config.compaction));
    flags.extend(tuning_flags(&config.tuning));
    if config.ca_epoch.is_some() {
        flags.extend(tls_flags(version));
    }
    flags
}

fn compaction_flags(compaction: &Compaction) -> Vec<String> {
    let (mode, retention) = match compaction.mode {
        CompactionMode::Periodic => {
            let seconds = duration(&compaction.retention).as_secs();
            ("periodic", format!("{seconds}s"))
        }
        CompactionMode::Revision => ("revision", compaction.retention.clone()),
        CompactionMode::Off => return Vec::new(),
    };
    vec![
        format!("--auto-compaction-mode={mode}"),
        format!("--auto-compaction-retention={retention}"),
    ]
}

fn tuning_flags(tuning: &Tuning) -> impl Iterator<Item = String> {
    let settings = [
        ("heartbeat-interval", tuning.heartbeat_interval),
        ("election-timeout", tuning.election_timeout),
        ("snapshot-count", tuning.snapshot_count),
        ("max-request-bytes", tuning.max_request_bytes),
        ("max-txn-ops", tuning.max_txn_ops),
    ];
    settings
        .into_iter()
        .filter_map(|(flag, value)| Some(format!("--{flag}={}", value?)))
}

fn tls_flags(version: Version) -> Vec<String> {
    // Peers would look a joining member's address up before DNS has it. The peer CA signs nothing
    // else, so skipping that check is safe.
    let skip_address_check = if version.minor < 6 {
        "--experimental-peer-skip-client-san-verification"
    } else {
        "--peer-skip-client-san-verification"
    };
    vec![
        "--client-cert-auth".into(),
        format!("--cert-file={TLS_FOLDER}/server.crt"),
        format!("--key-file={TLS_FOLDER}/server.key"),
        format!("--trusted-ca-file={TLS_FOLDER}/client-ca.crt"),
        "--peer-client-cert-auth".into(),
        format!("--peer-cert-file={TLS_FOLDER}/peer.crt"),
        format!("--peer-key-file={TLS_FOLDER}/peer.key"),
        format!("--peer-trusted-ca-file={TLS_FOLDER}/peer-ca.crt"),
        skip_address_check.into(),
    ]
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
            let config = MemberConfig {
                version: version.into(),
                ca_epoch: Some("epoch".into()),
                ..MemberConfig::default()
            };
            let line = config_flags(&config).join(" ");
            assert_eq!(line.contains("--pre-vote"), pre_vote, "{version}");
            assert_eq!(line.contains("--experimental-"), experimental, "{version}");
            assert!(
                line.contains("peer-skip-client-san-verification"),
                "{version}"
            );
            assert!(!line.contains("force-new-cluster"), "{version}");
            assert!(readiness_path(&config).starts_with(probe), "{version}");
        }
    }
}
