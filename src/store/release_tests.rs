//! The credentials in each release's database dump can still be decrypted.

use std::fs;

use serde_json::Value;

use super::cipher::Cipher;
use crate::{frozen, model::kind::Kind};

/// The decrypted credential of one row. A line of a dump has the row's columns, with tabs between.
fn credential(dump: &str, cipher: &Cipher, kind: Kind, namespace: &str, name: &str) -> Value {
    let key = kind.key(namespace, name);
    let start = format!("{kind}\t{}\t{name}\t", key.namespace);
    let row = dump.lines().find(|line| line.starts_with(&start)).unwrap();
    let sealed = row
        .split('\t')
        .find_map(|column| column.strip_prefix(r"\\x"));
    let plain = cipher.open(&key, &hex::decode(sealed.unwrap()).unwrap());
    serde_json::from_slice(&plain.unwrap()).unwrap()
}

#[test]
fn every_released_credential_opens() {
    for release in frozen::releases() {
        let dump = fs::read_to_string(release.join("database.sql")).unwrap();
        let keys = frozen::read_json(&release.join("keys.json"));
        let cipher: Cipher = keys["encryptionKey"].as_str().unwrap().parse().unwrap();
        let namespace = keys["namespace"].as_str().unwrap();

        for (name, values) in keys["secrets"].as_object().unwrap() {
            assert_eq!(
                credential(&dump, &cipher, Kind::Secret, namespace, name),
                *values
            );
        }
        for (name, kubeconfig) in keys["kubeconfigs"].as_object().unwrap() {
            let expected: Value = serde_json::from_str(kubeconfig.as_str().unwrap()).unwrap();
            assert_eq!(
                credential(&dump, &cipher, Kind::ClusterBinding, "", name),
                expected
            );
        }
    }
}
