//! The settings of `tapestry serve`. Each is a flag and an environment variable, and a bad one
//! stops start-up by name. The doc comments here are the text of `--help`.
//!
//! A setting that holds a secret is a plain string here, because clap quotes a value that it
//! refuses. `auth` and `database` check those.

use std::{
    net::{IpAddr, SocketAddr},
    num::NonZeroUsize,
    path::PathBuf,
};

use clap::{ArgAction, Args, ValueEnum, value_parser};
use http::HeaderValue;
use jiff::SignedDuration;

use super::{
    parse,
    role_map::{self, RoleMap},
};
use crate::{
    api::limits::Limits,
    dial::Dial,
    kubelet::Signer,
    model::{
        pod::PodUser,
        policy::{DEFAULT_ETCD_VERSION, OFFICIAL_REPOSITORIES, Policy},
        version::Version,
    },
};

const SPARE_IDLE_CONNECTIONS: usize = 256;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Component {
    Api,
    Workers,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum LogFormat {
    Json,
    Text,
}

#[derive(Args)]
pub struct Signing {
    /// Signs Tapestry's own tokens: 32 bytes or more
    #[arg(long, env = "TAPESTRY_JWT_SECRET", hide_env_values = true)]
    pub jwt_secret: Option<String>,

    /// The issuer of Tapestry's own tokens
    #[arg(long, env = "TAPESTRY_JWT_ISSUER", default_value = "tapestry")]
    pub jwt_issuer: String,

    /// The audience of Tapestry's own tokens
    #[arg(long, env = "TAPESTRY_JWT_AUDIENCE", default_value = "tapestry")]
    pub jwt_audience: String,
}

#[derive(Args)]
pub struct Settings {
    /// What this process runs
    #[arg(
        long,
        env = "TAPESTRY_COMPONENTS",
        value_delimiter = ',',
        default_value = "api,workers"
    )]
    pub components: Vec<Component>,

    /// The Postgres database, as postgres://USER:PASSWORD@HOST/NAME
    #[arg(long, env = "DATABASE_URL", hide_env_values = true)]
    pub database_url: Option<String>,

    /// A way to the same database that can LISTEN, if DATABASE_URL is a transaction pooler's
    #[arg(long, env = "TAPESTRY_DATABASE_LISTEN_URL", hide_env_values = true)]
    pub database_listen_url: Option<String>,

    /// The most connections to Postgres, besides one that listens
    #[arg(
        long,
        env = "TAPESTRY_DATABASE_CONNECTIONS",
        default_value = "16",
        value_parser = value_parser!(u32).range(2..=1000)
    )]
    pub database_connections: u32,

    /// The host cluster. Without it: KUBECONFIG, ~/.kube/config, or the pod's service account
    #[arg(long)]
    pub kubeconfig: Option<PathBuf>,

    /// The address to serve on
    #[arg(long, env = "TAPESTRY_LISTEN", default_value = "127.0.0.1:8080")]
    pub listen: SocketAddr,

    /// A PEM certificate chain; with the key, it turns on HTTPS
    #[arg(long, env = "TAPESTRY_TLS_CERT", requires = "tls_key")]
    pub tls_cert: Option<PathBuf>,

    /// The certificate's PEM key
    #[arg(long, env = "TAPESTRY_TLS_KEY", requires = "tls_cert")]
    pub tls_key: Option<PathBuf>,

    /// The most requests in flight, long-polls included; more get a 429
    #[arg(
        long,
        env = "TAPESTRY_MAX_REQUESTS",
        default_value = "4096",
        value_parser = value_parser!(u32).range(1..=1_000_000)
    )]
    pub max_requests: u32,

    /// The most of those that one caller may have, and an admin three times as many
    #[arg(
        long,
        env = "TAPESTRY_MAX_REQUESTS_PER_CALLER",
        default_value = "1024",
        value_parser = value_parser!(u32).range(1..=1_000_000)
    )]
    pub max_requests_per_caller: u32,

    #[command(flatten)]
    pub signing: Signing,

    /// The URL of an OIDC issuer whose tokens are accepted
    #[arg(long, env = "TAPESTRY_OIDC_ISSUER")]
    pub oidc_issuer: Option<String>,

    /// The audience that its tokens must have; the default is the client ID
    #[arg(long, env = "TAPESTRY_OIDC_AUDIENCE", requires = "oidc_issuer")]
    pub oidc_audience: Option<String>,

    /// The public client with which the console signs in
    #[arg(long, env = "TAPESTRY_OIDC_CLIENT_ID", requires = "oidc_issuer")]
    pub oidc_client_id: Option<String>,

    /// That client's secret, for an issuer that demands one. It never leaves the server
    #[arg(
        long,
        env = "TAPESTRY_OIDC_CLIENT_SECRET",
        hide_env_values = true,
        requires = "oidc_client_id"
    )]
    pub oidc_client_secret: Option<String>,

    /// The scopes to ask for at sign-in, with spaces or commas between them
    #[arg(long, env = "TAPESTRY_OIDC_SCOPES", requires = "oidc_client_id")]
    pub oidc_scopes: Option<String>,

    /// The claim that lists a caller's groups, as a dotted path
    #[arg(long, env = "TAPESTRY_OIDC_GROUPS_CLAIM", default_value = "groups")]
    pub oidc_groups_claim: String,

    /// Groups to roles, as GROUP=ROLE,GROUP=ROLE. A group that is not here grants nothing
    #[arg(long, env = "TAPESTRY_ROLE_MAP", value_parser = role_map::parse)]
    pub role_map: Vec<RoleMap>,

    /// The origins whose pages may call the API
    #[arg(long, env = "TAPESTRY_CORS_ORIGINS", value_delimiter = ',', value_parser = parse::origin)]
    pub cors_origins: Vec<HeaderValue>,

    /// Encrypts credentials in Postgres: 32 bytes in base64. In a list, the first encrypts
    #[arg(long, env = "TAPESTRY_ENCRYPTION_KEY", hide_env_values = true)]
    pub encryption_key: Option<String>,

    /// The image that Jobs run: this program, as its entry point
    #[arg(long, env = "TAPESTRY_AGENT_IMAGE")]
    pub agent_image: Option<String>,

    /// Tapestry's own namespace
    #[arg(
        long,
        env = "TAPESTRY_NAMESPACE",
        default_value = "tapestry-system",
        value_parser = parse::namespace
    )]
    pub namespace: String,

    /// The namespaces that this installation serves; a final * stands for any ending
    #[arg(
        long,
        env = "TAPESTRY_TENANT_NAMESPACES",
        value_delimiter = ',',
        default_value = "*",
        value_parser = parse::namespace_pattern
    )]
    pub tenant_namespaces: Vec<String>,

    /// The version of an etcd cluster that names none
    #[arg(
        long,
        env = "TAPESTRY_DEFAULT_ETCD_VERSION",
        default_value = DEFAULT_ETCD_VERSION,
        value_parser = parse::etcd_version
    )]
    pub default_etcd_version: Version,

    /// The image repositories that a spec may name
    #[arg(
        long,
        env = "TAPESTRY_ETCD_REPOSITORIES",
        value_delimiter = ',',
        default_values = OFFICIAL_REPOSITORIES,
        value_parser = parse::repository
    )]
    pub etcd_repositories: Vec<String>,

    /// Accept kubeconfigs with plain http or insecure-skip-tls-verify
    #[arg(
        long,
        env = "TAPESTRY_ALLOW_INSECURE_KUBECONFIGS",
        default_value = "false",
        num_args = 0..=1,
        default_missing_value = "true",
        action = ArgAction::Set
    )]
    pub allow_insecure_kubeconfigs: bool,

    /// Whom members and Jobs on the host run as: fixed (65532), or assigned by the platform
    #[arg(long, env = "TAPESTRY_POD_USER", default_value = "fixed", value_parser = parse::pod_user)]
    pub pod_user: PodUser,

    /// How long a claim is kept after its member was removed or replaced
    #[arg(long, env = "TAPESTRY_KEEP_RETIRED_CLAIMS", default_value = "24h", value_parser = parse::duration)]
    pub keep_retired_claims: SignedDuration,

    /// How often the hashes of an etcd cluster's members are compared
    #[arg(long, env = "TAPESTRY_HASH_CHECK_INTERVAL", default_value = "1h", value_parser = parse::duration)]
    pub hash_check_interval: SignedDuration,

    /// How many etcd clusters restart at once when an upgrade of Tapestry changes their pods
    #[arg(long, env = "TAPESTRY_CONCURRENT_RESTARTS", default_value = "3")]
    pub concurrent_restarts: NonZeroUsize,

    /// How many nodes of one binding are mirrored at once. All bindings together get twice as many
    #[arg(long, env = "TAPESTRY_MIRROR_CONCURRENCY", default_value = "16")]
    pub mirror_concurrency: NonZeroUsize,

    /// This process's address, at which the host's API server gets logs and exec of pods on virtual Nodes
    #[arg(long, env = "TAPESTRY_KUBELET_IP", value_parser = parse::reachable_address)]
    pub kubelet_ip: Option<IpAddr>,

    /// The port for that
    #[arg(
        long,
        env = "TAPESTRY_KUBELET_PORT",
        default_value = "10250",
        value_parser = value_parser!(u16).range(1..)
    )]
    pub kubelet_port: u16,

    /// Who signs the certificate for that
    #[arg(
        long,
        env = "TAPESTRY_KUBELET_CERTIFICATE",
        default_value = "self-signed"
    )]
    pub kubelet_certificate: Signer,

    /// How etcd members on the host cluster are reached
    #[arg(long, env = "TAPESTRY_DIAL", default_value = "auto")]
    pub dial: Dial,

    /// Install or update the CRDs when the workers start
    #[arg(
        long,
        env = "TAPESTRY_INSTALL_CRDS",
        default_value = "true",
        num_args = 0..=1,
        default_missing_value = "true",
        action = ArgAction::Set
    )]
    pub install_crds: bool,

    /// What is logged, such as info or info,tapestry=debug
    #[arg(
        long,
        env = "TAPESTRY_LOG",
        default_value = "info,kube_client=off,kube_runtime=off,sqlx=error"
    )]
    pub log: String,

    /// The form of log lines
    #[arg(long, env = "TAPESTRY_LOG_FORMAT", default_value = "json")]
    pub log_format: LogFormat,
}

impl Settings {
    pub fn runs(&self, component: Component) -> bool {
        self.components.contains(&component)
    }

    pub fn kubelet_address(&self) -> Option<SocketAddr> {
        Some(SocketAddr::new(self.kubelet_ip?, self.kubelet_port))
    }

    pub fn limits(&self) -> Limits {
        Limits::new(
            self.max_requests as usize,
            self.max_requests_per_caller as usize,
            self.database_connections,
        )
    }

    /// One caller's long-polls can all be answered at once, and keep their connections.
    pub fn max_idle_connections(&self) -> usize {
        self.max_requests_per_caller as usize + SPARE_IDLE_CONNECTIONS
    }

    pub fn policy(&self) -> Policy {
        Policy {
            namespace: self.namespace.clone(),
            tenants: self.tenant_namespaces.clone(),
            default_version: self.default_etcd_version.to_string(),
            repositories: self.etcd_repositories.clone(),
            allow_insecure_kubeconfigs: self.allow_insecure_kubeconfigs,
            pod_user: self.pod_user,
            keep_retired_claims: self.keep_retired_claims,
            hash_check_interval: self.hash_check_interval,
            concurrent_restarts: self.concurrent_restarts.get(),
        }
    }
}
