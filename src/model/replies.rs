//! The replies that are not resources, as the API writes them and the command line reads them.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Page<T> {
    pub items: Vec<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_page_token: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
}

/// The caller, and the defaults that apply to its requests.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Me {
    /// The token's subject.
    pub subject: String,
    /// The token's `name`, `preferred_username` or `email`, if it has one.
    pub name: Option<String>,
    /// `admin`, `viewer`, `NAMESPACE:editor` or `NAMESPACE:viewer`.
    pub roles: Vec<String>,
    /// The version of an etcd cluster that names none.
    pub default_etcd_version: String,
}

/// What a client needs to connect. Without TLS there are only endpoints.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Credentials {
    /// URLs for clients in the same Kubernetes cluster.
    pub endpoints: Vec<String>,
    /// URLs for clients outside it.
    pub external_endpoints: Vec<String>,
    /// The CA certificates to trust, in PEM.
    pub ca: Option<String>,
    /// The client's certificate, in PEM.
    pub certificate: Option<String>,
    /// The client's private key, in PEM.
    pub key: Option<String>,
    /// A certificate with no common name, for etcd's JSON gateway once authentication is on. In PEM.
    pub gateway_cert: Option<String>,
    /// Its private key, in PEM.
    pub gateway_key: Option<String>,
    /// When the certificate ends.
    pub not_after: Option<Timestamp>,
    /// For an EtcdUser: its name in etcd.
    pub username: Option<String>,
    /// For an EtcdUser with a password: that password. Its certificate has no common name.
    pub password: Option<String>,
}

/// The end of a member's log.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct MemberLog {
    /// The lines, the oldest first, with tokens and passwords taken out.
    pub lines: Vec<String>,
}

/// One thing that is wrong.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// NoAnswer, NoLeader, SlowDisk, SlowNetwork, LeaderChanges or NearlyFull. More may be added.
    pub reason: String,
    /// The member that is at fault, where one is.
    pub member: Option<String>,
    /// The same, for people.
    pub message: String,
}
