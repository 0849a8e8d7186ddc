//! How a request names its bucket, and what that makes of an object's key.
//!
//! People paste a bucket's own URL as the endpoint. A request then names the bucket twice, and the store
//! takes the second time for a folder. Objects have been stored that way and must be found again, so
//! such requests stay as they are, and the object's URL says where it really is.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::{Position, Url};

/// The stores that refuse a bucket in the path.
const VIRTUAL_HOST_DOMAINS: [&str; 2] = [".myqcloud.com", ".aliyuncs.com"];
/// The stores that take both. On any other, a host name may begin like the bucket's by chance.
const EITHER_WAY_DOMAINS: [&str; 5] = [
    ".amazonaws.com",
    ".backblazeb2.com",
    ".digitaloceanspaces.com",
    ".storage.googleapis.com",
    ".wasabisys.com",
];

/// Where a request names the bucket: in its path, or in its host name. The default is VirtualHost for Tencent COS and Alibaba OSS, and otherwise Path.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Addressing {
    Path,
    VirtualHost,
}

pub struct BucketAddress<'a> {
    bucket: &'a str,
    endpoint: Option<Url>,
    addressing: Option<Addressing>,
}

impl<'a> BucketAddress<'a> {
    pub fn new(bucket: &'a str, endpoint: Option<&str>, addressing: Option<Addressing>) -> Self {
        let endpoint = endpoint.and_then(|endpoint| endpoint.parse().ok());
        Self {
            bucket,
            endpoint,
            addressing,
        }
    }

    pub fn uses_virtual_host(&self) -> bool {
        match self.addressing {
            Some(addressing) => addressing == Addressing::VirtualHost,
            None => self.is_in(&VIRTUAL_HOST_DOMAINS) && !self.host_begins_with_bucket(),
        }
    }

    /// The endpoint for the storage client, which adds the bucket only to a path.
    pub fn request_endpoint(&self) -> Option<String> {
        let endpoint = self.endpoint.as_ref()?;
        let mut url = endpoint.to_string();
        if self.uses_virtual_host() && !self.host_begins_with_bucket() {
            let (scheme, rest) = (
                &endpoint[..Position::BeforeHost],
                &endpoint[Position::BeforeHost..],
            );
            url = format!("{scheme}{}.{rest}", self.bucket);
        }
        Some(url.trim_end_matches('/').into())
    }

    /// The folders that the store puts before every key, each with its slash.
    pub fn hidden_prefix(&self) -> String {
        let path = self.endpoint.as_ref().map_or("", Url::path);
        let mut folders: Vec<_> = path
            .split('/')
            .filter(|folder| !folder.is_empty())
            .collect();
        if !self.uses_virtual_host() {
            let is_known_store =
                self.is_in(&VIRTUAL_HOST_DOMAINS) || self.is_in(&EITHER_WAY_DOMAINS);
            let is_bucket_in_host = is_known_store && self.host_begins_with_bucket();
            if !is_bucket_in_host {
                // Any other path is a gateway's own.
                if folders.first() != Some(&self.bucket) {
                    return String::new();
                }
                folders.remove(0);
            }
            folders.push(self.bucket);
        }
        folders.iter().flat_map(|folder| [folder, "/"]).collect()
    }

    fn host(&self) -> &str {
        self.endpoint
            .as_ref()
            .and_then(Url::host_str)
            .unwrap_or_default()
    }

    fn host_begins_with_bucket(&self) -> bool {
        let rest = self.host().strip_prefix(self.bucket);
        rest.is_some_and(|rest| rest.starts_with('.'))
    }

    fn is_in(&self, domains: &[&str]) -> bool {
        domains.iter().any(|domain| self.host().ends_with(domain))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_endpoint_gets_the_requests_that_its_store_takes_and_a_true_key() {
        let by_host = Some(Addressing::VirtualHost);
        let table = [
            ("http://store:9000/", None, "http://store:9000", ""),
            (
                "http://etcd.example.com",
                None,
                "http://etcd.example.com",
                "",
            ),
            ("http://store/gateway", None, "http://store/gateway", ""),
            ("http://store/etcd", None, "http://store/etcd", "etcd/"),
            (
                "http://store/etcd/a/",
                None,
                "http://store/etcd/a",
                "a/etcd/",
            ),
            (
                "https://etcd.s3.amazonaws.com",
                None,
                "https://etcd.s3.amazonaws.com",
                "etcd/",
            ),
            (
                "https://cos.ap-x.myqcloud.com",
                None,
                "https://etcd.cos.ap-x.myqcloud.com",
                "",
            ),
            (
                "https://oss-x.aliyuncs.com",
                None,
                "https://etcd.oss-x.aliyuncs.com",
                "",
            ),
            (
                "https://etcd.oss-x.aliyuncs.com",
                None,
                "https://etcd.oss-x.aliyuncs.com",
                "etcd/",
            ),
            ("https://store:9000", by_host, "https://etcd.store:9000", ""),
            ("https://etcd.store", by_host, "https://etcd.store", ""),
        ];
        for (endpoint, addressing, requested, prefix) in table {
            let address = BucketAddress::new("etcd", Some(endpoint), addressing);
            assert_eq!(address.request_endpoint().unwrap(), requested);
            assert_eq!(address.hidden_prefix(), prefix, "{endpoint}");
        }
    }
}
