//! The words for kinds and resources, as people type them.

use jiff::Timestamp;
use uuid::Uuid;

use super::error::{Error, Result};
use crate::model::{
    kind::{Key, Kind},
    operation::Target,
};

pub fn singular(kind: Kind) -> String {
    kind.name().to_lowercase()
}

/// kubectl's words, and the plain ones.
pub fn words_for(kind: Kind) -> Vec<String> {
    let plain: &[&str] = match kind {
        Kind::ClusterBinding => &["binding", "bindings"],
        Kind::EtcdCluster => &["cluster", "clusters"],
        Kind::EtcdBackup => &["backup", "backups"],
        Kind::EtcdRestore => &["restore", "restores"],
        Kind::EtcdUser => &["user", "users"],
        Kind::BackupStore => &["store", "stores"],
        Kind::TenantPolicy => &["policy", "policies"],
        Kind::Secret => &[],
    };
    let mut words = vec![singular(kind), kind.plural().into()];
    words.extend(kind.short_name().map(String::from));
    words.extend(plain.iter().map(ToString::to_string));
    words
}

/// The word may end in the kind's group, as in `etcdclusters.etcd.etcd.io`.
pub fn kind(word: &str) -> Result<Kind> {
    let lower_case = word.to_lowercase();
    for kind in Kind::ALL {
        let (group, _) = kind.group_and_version();
        let without_group = lower_case.strip_suffix(&format!(".{group}"));
        let bare = without_group.unwrap_or(&lower_case);
        if words_for(kind).iter().any(|known| known == bare) {
            return Ok(kind);
        }
    }
    let known = Kind::ALL.map(Kind::plural).join(", ");
    Err(Error::refused(format!(
        "{word:?} is not a kind; the kinds are {known}, and `get --help` has their short names"
    )))
}

/// Reads `KIND/NAME` of one of the `allowed` kinds, or `NAME` of the first.
pub fn key(text: &str, allowed: &[Kind], namespace: &str) -> Result<Key> {
    let (named_kind, name) = match text.split_once('/') {
        Some((word, name)) => (Some(kind(word)?), name),
        None => (allowed.first().copied(), text),
    };
    match named_kind {
        Some(kind) if allowed.contains(&kind) => Ok(kind.key(namespace, name)),
        _ => {
            let wanted: Vec<_> = allowed.iter().map(|kind| singular(*kind)).collect();
            let wanted = wanted.join(" or ");
            Err(Error::refused(format!("{text} is no {wanted}")))
        }
    }
}

/// Reads `KIND NAME…`, or `KIND/NAME…`.
pub fn keys(words: &[String], namespace: &str) -> Result<Vec<Key>> {
    let mut keys = Vec::new();
    match words {
        [first, names @ ..] if !first.contains('/') => {
            let kind = kind(first)?;
            for name in names {
                keys.push(key(name, &[kind], namespace)?);
            }
        }
        _ => {
            for word in words {
                let Some((kind_word, name)) = word.split_once('/') else {
                    let message = format!("{word} lacks its kind; give KIND/NAME for each");
                    return Err(Error::refused(message));
                };
                keys.push(kind(kind_word)?.key(namespace, name));
            }
        }
    }
    Ok(keys)
}

/// A name for a backup or a restore, such as `orders-20261227-140259-3f9a`.
pub fn dated(cluster: &str, now: Timestamp) -> String {
    let random = Uuid::new_v4().simple().to_string();
    format!("{cluster}-{}-{random:.4}", now.strftime("%Y%m%d-%H%M%S"))
}

/// Such as `etcdcluster/orders`, which every command takes back.
pub fn label(key: &Key) -> String {
    label_of_target(&Target::from(key))
}

pub fn label_of_target(target: &Target) -> String {
    format!("{}/{}", target.kind.to_lowercase(), target.name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_word_names_its_own_kind() {
        for expected in Kind::ALL {
            for word in words_for(expected) {
                assert_eq!(kind(&word).unwrap(), expected);
                assert_eq!(kind(&word.to_uppercase()).unwrap(), expected);
            }
        }
        assert_eq!(kind("etcd.etcd.etcd.io").unwrap(), Kind::EtcdCluster);
        assert!(kind("etcd.example.com").is_err());
    }

    #[test]
    fn resources_are_named_in_either_of_kubectl_s_ways() {
        let read = |line: &str| {
            let words: Vec<_> = line.split(' ').map(String::from).collect();
            let keys = keys(&words, "shop").ok()?;
            Some(keys.iter().map(Key::path).collect::<Vec<_>>().join(" "))
        };
        assert_eq!(
            read("etcd a b").unwrap(),
            "EtcdCluster/shop/a EtcdCluster/shop/b"
        );
        assert_eq!(
            read("user/a cb/b").unwrap(),
            "EtcdUser/shop/a ClusterBinding//b"
        );
        assert_eq!(read("user/a b"), None);
        assert_eq!(read("etcd user/a"), None);
    }
}
