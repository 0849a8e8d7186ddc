//! The forms that text may take. Each is one pattern, used by the schemas and by code alike.

use std::sync::LazyLock;

use aws_lc_rs::digest::{SHA256, digest as sha};
use regex::Regex;
use schemars::Schema;
use serde_json::Value;

use super::{
    fault::{Faults, child},
    marks::Labels,
};

pub struct Form {
    pub pattern: &'static str,
    pub longest: usize,
    pub example: &'static str,
    regex: LazyLock<Option<Regex>>,
}

impl Form {
    pub fn fits(&self, text: &str) -> bool {
        text.len() <= self.longest
            && self
                .regex
                .as_ref()
                .is_some_and(|regex| regex.is_match(text))
    }

    /// Constrains a string, or the strings of a list or map.
    pub fn constrain(&self, schema: &mut Schema) {
        let Some(mut fields) = schema.as_object_mut() else {
            return;
        };
        if let Some(inner) = ["items", "additionalProperties"]
            .into_iter()
            .find(|key| fields.contains_key(*key))
        {
            let Some(Value::Object(inner)) = fields.get_mut(inner) else {
                return;
            };
            fields = inner;
        }
        fields.insert("pattern".into(), self.pattern.into());
        fields.insert("maxLength".into(), self.longest.into());
        fields.insert("example".into(), self.example.into());
    }
}

macro_rules! forms {
    ($($form:ident $($transform:ident)?: $longest:literal $example:literal $pattern:literal;)*) => {$(
        pub static $form: Form =
            Form { pattern: $pattern, longest: $longest, example: $example, regex: LazyLock::new(|| Regex::new($pattern).ok()) };

        $(pub fn $transform(schema: &mut Schema) {
            $form.constrain(schema);
        })?
    )*};
}

forms! {
    NAMESPACE namespace: 63 "team-a" r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$";
    NAMESPACE_OR_ALL namespace_or_all: 63 "team-a" r"^(\*|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$";
    OBJECT_NAME object_name: 253 "my-name" r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$";
    RESOURCE_NAME resource_name: 63 "my-name" r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$";
    // A member's StatefulSet adds a hash and a number to it, and may have 52 characters.
    CLUSTER_NAME cluster_name: 35 "orders" r"^[a-z]([-a-z0-9]*[a-z0-9])?$";
    LABEL_KEY label_key: 317 "example.com/team" r"^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$";
    LABEL_VALUE label_value: 63 "worker" r"^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$";
    IDENTIFIER identifier: 63 "eu-west-1" r"^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$";
    SECRET_KEY: 253 "AWS_ACCESS_KEY_ID" r"^\.?[-_A-Za-z0-9][-._A-Za-z0-9]*$";
    VERSION version: 12 "3.5.30" r"^3\.[0-9]+\.[0-9]+$";
    REPOSITORY repository: 255 "quay.io/coreos/etcd" r"^[a-z0-9][-a-z0-9._:/]*$";
    HOST host: 253 "etcd.example.com" r"^(\*\.)?[A-Za-z0-9:]([-A-Za-z0-9.:]*[A-Za-z0-9])?$";
    CIDR cidr: 43 "10.0.0.0/8" r"^[0-9a-fA-F.:]+/[0-9]{1,3}$";
    DURATION duration: 30 "12h" r"^([0-9]{1,4}d([0-9]{1,5}h)?([0-9]{1,5}m)?([0-9]{1,6}s)?|[0-9]{1,5}h([0-9]{1,5}m)?([0-9]{1,6}s)?|[0-9]{1,5}m([0-9]{1,6}s)?|[0-9]{1,6}s)$";
    QUANTITY quantity: 24 "10Gi" r"^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$";
    BUCKET bucket: 222 "my-etcd-backups" r"^[a-z0-9][-a-z0-9_.]+[a-z0-9]$";
    ENDPOINT endpoint: 512 "https://s3.example.com:9000" r"^https?://(\[[0-9a-fA-F:]+\]|[A-Za-z0-9][-A-Za-z0-9.]*)(:[0-9]{1,5})?(/[-A-Za-z0-9_./]*)?$";
    // No segment begins with a dot, so no path leads upward.
    PATH path: 512 "backups/production" r"^(/?[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*(/[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*)*)?/?$";
    RECIPIENT recipient: 62 "age1ql3z7hjy54pw3hyww5ayyfg7zqgvc7w3j2elw8zmrj2kg5sfn9aqmcac8p" r"^age1[02-9ac-hj-np-z]{58}$";
}

pub fn check_keys(map: &Labels, pointer: &str, faults: &mut Faults) {
    for key in map.keys().filter(|key| !LABEL_KEY.fits(key)) {
        faults.add(
            &child(pointer, key),
            format!("is not a valid key; a good one is {}", LABEL_KEY.example),
        );
    }
}

/// The first `length` hex digits of a SHA-256.
pub fn digest(bytes: impl AsRef<[u8]>, length: usize) -> String {
    let mut digits = hex::encode(sha(&SHA256, bytes.as_ref()));
    digits.truncate(length);
    digits
}

/// `name`, cut so that it and `-suffix` make a valid name of at most 63 characters.
pub fn suffixed(name: &str, suffix: &str) -> String {
    let head: String = name
        .chars()
        .take(62_usize.saturating_sub(suffix.len()))
        .collect();
    format!("{}-{suffix}", head.trim_end_matches(['.', '-']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_cannot_lead_upward() {
        for good in ["", "a", "/a/b/", "a.b/c-d", "2026-12-25T02:00:00Z.db"] {
            assert!(PATH.fits(good), "{good}");
        }
        for bad in [
            "..", "../a", "a/../b", "a/..", "a//b", "a/./b", "a\\b", "%2e%2e", "a\n",
        ] {
            assert!(!PATH.fits(bad), "{bad}");
        }
    }

    #[test]
    fn a_cut_name_is_valid_wherever_the_cut_falls() {
        for at in 45..60 {
            let name = suffixed(
                &format!("{}.{}", "a".repeat(at), "b".repeat(100)),
                "0123456789",
            );
            assert!(RESOURCE_NAME.fits(&name), "{name}");
        }
    }
}
