//! CAs as openssl makes them, and what openssl says of the certificates that they issue.

use std::{fs, path::Path, process::Command};

use jiff::{SignedDuration, Timestamp};

use super::*;

const REFUSALS: [(&str, &str); 14] = [
    ("bad-leaf", "not a CA"),
    ("bad-usage", "keyCertSign"),
    ("bad-purpose", "clientAuth"),
    ("bad-extension", "1.2.3.4"),
    ("bad-constraints", "do not permit *.a.team.svc"),
    ("bad-size", "1024 to 8192 bits"),
    ("bad-curve", "P-224, P-256"),
    ("bad-netscape", "2.16.840.1.113730.1.1"),
    ("bad-subjects", "a directory name"),
    ("bad-key-id", "marked critical"),
    ("bad-serial", "negative serial"),
    ("bad-exponent", "31 bits"),
    ("bad-root", "whose curve"),
    ("bad-key", "not the key"),
];

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(1_800_000_000 + second).unwrap()
}

fn issue(
    authorities: &Authorities,
    current: Option<&Certificates>,
    now: Timestamp,
) -> Result<Certificates, IssueError> {
    let names = ["*.a.team.svc", "localhost", "10.0.0.1"].map(String::from);
    let request = CertificateRequest {
        server_names: &names,
        required_names: &names[..1],
        peer_names: &names,
        validity: SignedDuration::from_hours(24 * 90),
    };
    Ok(authorities
        .certificates(current, &request, now)?
        .certificates
        .unwrap())
}

fn issue_from(folder: &Path) -> Result<Certificates, IssueError> {
    let read = |file| fs::read_to_string(folder.join(file)).unwrap();
    let now = Timestamp::now();
    let ca = user_ca(&read("tls.crt"), &read("tls.key"), now)?;
    issue(&Authorities::new(Some(ca), now)?, None, now)
}

fn check_openssl_accepts(folder: &Path, identity: &Identity, purpose: &str) {
    fs::write(folder.join("issued"), &identity.certificate).unwrap();
    let arguments = format!("verify -purpose {purpose} -CAfile root.crt -untrusted issued issued");
    let mut command = Command::new("openssl");
    let output = command
        .args(arguments.split(' '))
        .current_dir(folder)
        .output()
        .unwrap();
    assert!(output.status.success(), "{folder:?}: {output:?}");
}

#[test]
fn every_good_ca_issues_certificates_that_verify_and_a_bad_one_is_refused_with_its_cause() {
    let cas = tempfile::tempdir().unwrap();
    let script = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/certificates/make-cas.sh"
    );
    assert!(
        Command::new(script)
            .arg(cas.path())
            .status()
            .unwrap()
            .success()
    );

    for (name, words) in REFUSALS {
        let folder = cas.path().join(name);
        let error = issue_from(&folder).err().unwrap().to_string();
        assert!(error.contains(words), "{name}: {error}");
        fs::remove_dir_all(folder).unwrap();
    }

    let entries = fs::read_dir(&cas)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let folders: Vec<_> = entries.filter(|path| path.is_dir()).collect();
    assert_eq!(folders.len(), 18);
    for folder in folders {
        let issued = issue_from(&folder).unwrap_or_else(|error| panic!("{folder:?}: {error}"));
        check_openssl_accepts(&folder, &issued.server, "sslserver");
        check_openssl_accepts(&folder, &issued.client, "sslclient");
        check_openssl_accepts(&folder, issued.gateway.as_ref().unwrap(), "sslclient");
        assert!(!issued.trust.client.contains("PRIVATE"), "{folder:?}");

        let month = SignedDuration::from_hours(24 * 30);
        assert!(
            issued.expire_at <= Timestamp::now() + month,
            "it outlasts {folder:?}"
        );
        let is_constrained = folder.to_string_lossy().contains("constrained");
        let forbidden: &[&str] = if is_constrained { &["localhost"] } else { &[] };
        assert_eq!(issued.forbidden_names, forbidden);
    }
}

#[test]
fn a_ca_with_a_key_that_is_newer_than_etcd_is_refused() {
    let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ML_DSA_44).unwrap();
    let mut parameters = rcgen::CertificateParams::default();
    parameters.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    let certificate = parameters.self_signed(&key).unwrap().pem();
    let outcome = user_ca(&certificate, &key.serialize_pem(), at(0));
    assert!(matches!(outcome, Err(InvalidCa::UnsupportedKey)));
}

/// Whether a member with the first CAs accepts a peer with the second.
fn trusts(one: &Authorities, other: &Authorities) -> bool {
    let peer = issue(other, None, at(0)).unwrap().peer;
    let der = &identity::certificates_in(&peer.certificate)[0];
    let (_, peer) = x509_parser::parse_x509_certificate(der).unwrap();
    identity::certificates_in(&one.trust_bundles().peer)
        .iter()
        .any(|der| {
            let (_, ca) = x509_parser::parse_x509_certificate(der).unwrap();
            peer.verify_signature(Some(ca.public_key())).is_ok()
        })
}

#[test]
fn neighbouring_states_of_a_rotation_trust_each_other_and_the_last_forgets_the_first() {
    let mut state = Authorities::new(None, at(0)).unwrap();
    let mut states = vec![state.clone()];
    state.begin_rotation(None, at(0)).unwrap();
    while state.stage().is_some() {
        states.push(state.clone());
        state.advance_rotation(at(0)).unwrap();
    }
    states.push(state);

    for pair in states.windows(2) {
        assert!(trusts(&pair[0], &pair[1]));
        assert!(trusts(&pair[1], &pair[0]));
        assert_ne!(pair[0].epoch(), pair[1].epoch());
    }
    assert!(!trusts(states.last().unwrap(), &states[0]));
}

#[test]
fn certificates_are_renewed_at_two_thirds_of_their_life_or_if_they_do_not_verify() {
    let authorities = Authorities::new(None, at(0)).unwrap();
    let mut first = issue(&authorities, None, at(0)).unwrap();
    let two_thirds = 60 * 86_400;
    assert!(issue(&authorities, Some(&first), at(two_thirds - 1)).unwrap() == first);
    assert!(issue(&authorities, Some(&first), at(two_thirds)).unwrap() != first);

    first.gateway = None;
    let completed = issue(&authorities, Some(&first), at(1)).unwrap();
    assert!(completed.server == first.server && completed.gateway.is_some());

    let other = Authorities::new(None, at(0)).unwrap();
    first.server = issue(&other, None, at(0)).unwrap().server;
    assert!(issue(&authorities, Some(&first), at(1)).unwrap().server != first.server);
}
