//! The forms that text may take, and names that are derived from text.
//!
//! Each form is one pattern, which the schemas and the code both use, so that they cannot disagree.

use std::sync::LazyLock;

use aws_lc_rs::digest::SHA256;
use regex::Regex;
use schemars::Schema;
use serde_json::{Map, Value};

/// The longest name that can also be a label's value.
const MAX_NAME_LENGTH: usize = 63;

pub struct Form {
    pub pattern: &'static str,
    /// The most characters that the text may have.
    pub longest: usize,
    pub example: &'static str,
    regex: LazyLock<Option<Regex>>,
}

impl Form {
    /// A form that has this pattern. Others may have it too, with another length.
    pub fn with_pattern(pattern: &str) -> Option<&'static Self> {
        ALL.iter().copied().find(|form| form.pattern == pattern)
    }

    pub fn fits(&self, text: &str) -> bool {
        text.len() <= self.longest && self.matches(text)
    }

    /// Whatever the text's length. The pattern is compiled at its first use.
    pub fn matches(&self, text: &str) -> bool {
        let regex = self.regex.as_ref();
        regex.is_some_and(|regex| regex.is_match(text))
    }

    /// Constrains the schema of a string, or of the strings in a list or map.
    pub fn constrain(&self, schema: &mut Schema) {
        let Some(keywords) = string_keywords(schema) else {
            return;
        };
        keywords.insert("pattern".into(), self.pattern.into());
        keywords.insert("maxLength".into(), self.longest.into());
        keywords.insert("example".into(), self.example.into());
    }
}

/// The keywords of a list's items, of a map's values, or else of the schema itself.
fn string_keywords(schema: &mut Schema) -> Option<&mut Map<String, Value>> {
    let keywords = schema.as_object_mut()?;
    let nested = ["items", "additionalProperties"]
        .into_iter()
        .find(|keyword| keywords.contains_key(*keyword));
    match nested {
        Some(keyword) => keywords.get_mut(keyword)?.as_object_mut(),
        None => Some(keywords),
    }
}

/// Defines a static [`Form`] for each entry. With `as name`, it also defines a function that a field
/// can use as `#[schemars(transform = text::name)]`.
macro_rules! forms {
    ($(
        $form:ident $(as $transform:ident)? {
            pattern: $pattern:expr,
            longest: $longest:literal,
            example: $example:literal,
        }
    )*) => {
        static ALL: &[&Form] = &[$(&$form),*];

        $(
            pub static $form: Form = Form {
                pattern: $pattern,
                longest: $longest,
                example: $example,
                regex: LazyLock::new(|| Regex::new($pattern).ok()),
            };

            $(
                pub fn $transform(schema: &mut Schema) {
                    $form.constrain(schema);
                }
            )?
        )*
    };
}

forms! {
    NAMESPACE as namespace {
        pattern: r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$",
        longest: 63,
        example: "team-a",
    }

    NAMESPACE_OR_ALL as namespace_or_all {
        pattern: r"^(\*|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$",
        longest: 63,
        example: "team-a",
    }

    NAMESPACE_PATTERN as namespace_pattern {
        pattern: r"^([a-z0-9][-a-z0-9]*\*|\*|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$",
        longest: 63,
        example: "team-*",
    }

    OBJECT_NAME as object_name {
        pattern: r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$",
        longest: 253,
        example: "my-name",
    }

    RESOURCE_NAME as resource_name {
        pattern: r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$",
        longest: 63,
        example: "my-name",
    }

    // A member's StatefulSet adds a hash and a number to it, and may have 52 characters.
    CLUSTER_NAME as cluster_name {
        pattern: r"^[a-z]([-a-z0-9]*[a-z0-9])?$",
        longest: 35,
        example: "orders",
    }

    LABEL_KEY as label_key {
        pattern: concat!(
            r"^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?",
            r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$",
        ),
        longest: 317,
        example: "example.com/team",
    }

    LABEL_VALUE as label_value {
        pattern: r"^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$",
        longest: 63,
        example: "worker",
    }

    TOLERATION_OPERATOR as toleration_operator {
        pattern: r"^(Equal|Exists)$",
        longest: 6,
        example: "Equal",
    }

    TAINT_EFFECT as taint_effect {
        pattern: r"^(NoSchedule|PreferNoSchedule|NoExecute)$",
        longest: 16,
        example: "NoSchedule",
    }

    IDENTIFIER as identifier {
        pattern: r"^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$",
        longest: 63,
        example: "eu-west-1",
    }

    SECRET_KEY {
        pattern: r"^\.?[-_A-Za-z0-9][-._A-Za-z0-9]*$",
        longest: 253,
        example: "AWS_ACCESS_KEY_ID",
    }

    VERSION as version {
        pattern: r"^3\.[0-9]+\.[0-9]+$",
        longest: 12,
        example: "3.5.30",
    }

    REPOSITORY as repository {
        pattern: r"^[a-z0-9][-a-z0-9._:/]*$",
        longest: 255,
        example: "quay.io/coreos/etcd",
    }

    HOST as host {
        pattern: r"^(\*\.)?[A-Za-z0-9:]([-A-Za-z0-9.:]*[A-Za-z0-9])?$",
        longest: 253,
        example: "etcd.example.com",
    }

    NO_PROXY as no_proxy {
        pattern: r"^[A-Za-z0-9.:][-A-Za-z0-9.:]*(/[0-9]{1,3})?$",
        longest: 253,
        example: ".example.com",
    }

    CIDR as cidr {
        pattern: r"^[0-9a-fA-F.:]+/[0-9]{1,3}$",
        longest: 43,
        example: "10.0.0.0/8",
    }

    DURATION as duration {
        pattern: concat!(
            r"^([0-9]{1,4}d([0-9]{1,5}h)?([0-9]{1,5}m)?([0-9]{1,6}s)?",
            r"|[0-9]{1,5}h([0-9]{1,5}m)?([0-9]{1,6}s)?",
            r"|[0-9]{1,5}m([0-9]{1,6}s)?",
            r"|[0-9]{1,6}s)$",
        ),
        longest: 30,
        example: "12h",
    }

    QUANTITY as quantity {
        pattern: r"^[0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?$",
        longest: 24,
        example: "10Gi",
    }

    QUANTITY_OR_PERCENTAGE as quantity_or_percentage {
        pattern: r"^([0-9]{1,15}(\.[0-9]{1,6})?(m|k|M|G|T|Ki|Mi|Gi|Ti)?|(100|[0-9]{1,2})%)$",
        longest: 24,
        example: "50%",
    }

    API_SERVER as api_server {
        pattern: r"^https://(\[[0-9a-fA-F:]+\]|[A-Za-z0-9][-A-Za-z0-9.]*)(:[0-9]{1,5})?/?$",
        longest: 270,
        example: "https://host.example.com:6443",
    }

    BUCKET as bucket {
        pattern: r"^[a-z0-9][-a-z0-9_.]+[a-z0-9]$",
        longest: 222,
        example: "my-etcd-backups",
    }

    ENDPOINT as endpoint {
        pattern: concat!(
            r"^https?://(\[[0-9a-fA-F:]+\]|[A-Za-z0-9][-A-Za-z0-9.]*)",
            r"(:[0-9]{1,5})?(/[-A-Za-z0-9_./]*)?$",
        ),
        longest: 512,
        example: "https://s3.example.com:9000",
    }

    // No segment begins with a dot, so no path leads upward.
    PATH as path {
        pattern: concat!(
            r"^(/?[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*",
            r"(/[-A-Za-z0-9_=+:@][-A-Za-z0-9_=+:@.]*)*)?/?$",
        ),
        longest: 512,
        example: "backups/production",
    }

    ABSOLUTE_PATH as absolute_path {
        pattern: r"^(/[-A-Za-z0-9_.]+)+$",
        longest: 512,
        example: "/etc/etcd-client",
    }

    TIMELINE as timeline {
        pattern: r"^[0-9a-f]{1,16}(-[1-9][0-9]{0,5})?$",
        longest: 23,
        example: "8e9e05c52164694d",
    }
    TIMESTAMP as timestamp {
        pattern: concat!(
            r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,9})?",
            r"(Z|[-+][0-9]{2}:[0-9]{2})$",
        ),
        longest: 35,
        example: "2026-12-27T14:02:59Z",
    }
    RECIPIENT as recipient {
        pattern: r"^age1[02-9ac-hj-np-z]{58}$",
        longest: 62,
        example: "age1ql3z7hjy54pw3hyww5ayyfg7zqgvc7w3j2elw8zmrj2kg5sfn9aqmcac8p",
    }
}

/// The first `length` hex digits of a SHA-256.
pub fn digest(bytes: impl AsRef<[u8]>, length: usize) -> String {
    let hash = aws_lc_rs::digest::digest(&SHA256, bytes.as_ref());
    let mut digits = hex::encode(hash);
    digits.truncate(length);
    digits
}

/// `name`, cut so that it and `-suffix` make a valid name of at most 63 characters.
pub fn suffixed(name: &str, suffix: &str) -> String {
    let room = MAX_NAME_LENGTH.saturating_sub("-".len() + suffix.len());
    let head: String = name.chars().take(room).collect();
    let head = head.trim_end_matches(['.', '-']);
    format!("{head}-{suffix}")
}

/// Postgres refuses this one character, in text and in JSON.
pub fn without_nul(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles_and_takes_its_example() {
        for form in ALL {
            assert!(form.fits(form.example), "{}", form.pattern);
        }
    }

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
