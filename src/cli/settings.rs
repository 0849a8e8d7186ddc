//! The settings of `tapestry serve`. Each is a flag and an environment variable, and a bad one
//! stops start-up by name. Those that hold secrets are read here, so that no error quotes them.

use std::{net::SocketAddr, num::NonZeroUsize, path::PathBuf};

use anyhow::{Context, anyhow, ensure};
use clap::{ArgAction, Args, ValueEnum};
use http::HeaderValue;
use sqlx::postgres::PgConnectOptions;

use crate::{
    api::auth::{Authenticator, Oidc, OidcSettings, Role, Signer},
    etcd::dial::Dial,
    model::{
        policy::{DEFAULT_ETCD_VERSION, OFFICIAL_REPOSITORIES, Policy},
        text,
        version::Version,
    },
    store::Store,
};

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
    jwt_secret: Option<String>,
    /// The issuer of Tapestry's own tokens
    #[arg(long, env = "TAPESTRY_JWT_ISSUER", default_value = "tapestry")]
    jwt_issuer: String,
    /// The audience of Tapestry's own tokens
    #[arg(long, env = "TAPESTRY_JWT_AUDIENCE", default_value = "tapestry")]
    jwt_audience: String,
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
    database_url: Option<String>,
    /// The most connections to Postgres, besides one that listens
    #[arg(long, env = "TAPESTRY_DATABASE_CONNECTIONS", default_value = "16", value_parser = clap::value_parser!(u32).range(2..=1000))]
    database_connections: u32,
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
    #[arg(long, env = "TAPESTRY_MAX_REQUESTS", default_value = "4096", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    pub max_requests: u32,
    #[command(flatten)]
    signing: Signing,
    /// The URL of an OIDC issuer whose tokens are accepted
    #[arg(long, env = "TAPESTRY_OIDC_ISSUER")]
    oidc_issuer: Option<String>,
    /// The audience that its tokens must have; the default is the client ID
    #[arg(long, env = "TAPESTRY_OIDC_AUDIENCE", requires = "oidc_issuer")]
    oidc_audience: Option<String>,
    /// The public client with which the console signs in
    #[arg(long, env = "TAPESTRY_OIDC_CLIENT_ID", requires = "oidc_issuer")]
    oidc_client_id: Option<String>,
    /// The claim that lists a caller's groups, as a dotted path
    #[arg(long, env = "TAPESTRY_OIDC_GROUPS_CLAIM", default_value = "groups")]
    oidc_groups_claim: String,
    /// Groups to roles, as GROUP=ROLE,GROUP=ROLE. A group that is not here grants nothing
    #[arg(long, env = "TAPESTRY_ROLE_MAP", value_delimiter = ',', value_parser = mapping)]
    role_map: Vec<(String, Role)>,
    /// The origins whose pages may call the API
    #[arg(long, env = "TAPESTRY_CORS_ORIGINS", value_delimiter = ',', value_parser = origin)]
    pub cors_origins: Vec<HeaderValue>,
    /// Encrypts credentials in Postgres: 32 bytes in base64. In a list, the first encrypts
    #[arg(long, env = "TAPESTRY_ENCRYPTION_KEY", hide_env_values = true)]
    encryption_key: Option<String>,
    /// The image that Jobs run: this program, as its entry point
    #[arg(long, env = "TAPESTRY_AGENT_IMAGE")]
    pub agent_image: Option<String>,
    /// Tapestry's own namespace
    #[arg(long, env = "TAPESTRY_NAMESPACE", default_value = "tapestry-system", value_parser = namespace)]
    namespace: String,
    /// The namespaces that this installation serves; a final * stands for any ending
    #[arg(long, env = "TAPESTRY_TENANT_NAMESPACES", value_delimiter = ',', default_value = "*", value_parser = namespace_pattern)]
    tenant_namespaces: Vec<String>,
    /// The version of an etcd cluster that names none
    #[arg(long, env = "TAPESTRY_DEFAULT_ETCD_VERSION", default_value = DEFAULT_ETCD_VERSION, value_parser = version)]
    default_etcd_version: Version,
    /// The image repositories that a spec may name
    #[arg(long, env = "TAPESTRY_ETCD_REPOSITORIES", value_delimiter = ',', default_values = OFFICIAL_REPOSITORIES, value_parser = repository)]
    etcd_repositories: Vec<String>,
    /// Accept kubeconfigs with plain http or insecure-skip-tls-verify
    #[arg(long, env = "TAPESTRY_ALLOW_INSECURE_KUBECONFIGS", default_value = "false", num_args = 0..=1, default_missing_value = "true", action = ArgAction::Set)]
    allow_insecure_kubeconfigs: bool,
    /// How many nodes of one binding are mirrored at once
    #[arg(long, env = "TAPESTRY_MIRROR_CONCURRENCY", default_value = "16")]
    pub mirror_concurrency: NonZeroUsize,
    /// How etcd members on the host cluster are reached
    #[arg(long, env = "TAPESTRY_DIAL", default_value = "auto")]
    pub dial: Dial,
    /// Install or update the CRDs when the workers start
    #[arg(long, env = "TAPESTRY_INSTALL_CRDS", default_value = "true", num_args = 0..=1, default_missing_value = "true", action = ArgAction::Set)]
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

fn mapping(entry: &str) -> Result<(String, Role), String> {
    let (group, role) = entry
        .rsplit_once('=')
        .ok_or("TAPESTRY_ROLE_MAP takes GROUP=ROLE entries")?;
    Ok((group.trim().into(), role.trim().parse()?))
}

fn origin(text: &str) -> Result<HeaderValue, &'static str> {
    let origin = url::Url::parse(text.trim())
        .ok()
        .map(|url| url.origin())
        .filter(url::Origin::is_tuple);
    origin
        .and_then(|origin| origin.ascii_serialization().parse().ok())
        .ok_or("TAPESTRY_CORS_ORIGINS takes origins such as https://portal.example.com")
}

fn formed(form: &text::Form, text: &str) -> Result<String, String> {
    form.fits(text.trim())
        .then(|| text.trim().into())
        .ok_or(format!("a good value is {}", form.example))
}

fn namespace(text: &str) -> Result<String, String> {
    formed(&text::NAMESPACE, text)
}

fn namespace_pattern(text: &str) -> Result<String, String> {
    namespace(
        &text
            .trim()
            .strip_suffix('*')
            .map_or(text.into(), |prefix| format!("{prefix}a")),
    )
    .map(|_| text.trim().into())
}

fn repository(text: &str) -> Result<String, String> {
    formed(&text::REPOSITORY, text)
}

pub fn version(text: &str) -> Result<Version, String> {
    let version: Version = text.parse()?;
    version.refusal().map_or(Ok(version), Err)
}

impl Signing {
    pub fn signer(&self) -> anyhow::Result<Option<Signer>> {
        let Some(secret) = self.jwt_secret.as_deref().map(str::trim) else {
            return Ok(None);
        };
        ensure!(
            secret.len() >= 32,
            "TAPESTRY_JWT_SECRET must have 32 bytes or more; make one with `openssl rand -hex 32`"
        );
        Ok(Some(Signer {
            secret: secret.into(),
            issuer: self.jwt_issuer.clone(),
            audience: self.jwt_audience.clone(),
        }))
    }
}

impl Settings {
    pub fn policy(&self) -> Policy {
        Policy {
            namespace: self.namespace.clone(),
            tenants: self.tenant_namespaces.clone(),
            default_version: self.default_etcd_version.to_string(),
            repositories: self.etcd_repositories.clone(),
            allow_insecure_kubeconfigs: self.allow_insecure_kubeconfigs,
        }
    }

    pub fn store(&self) -> anyhow::Result<Store> {
        let url = self
            .database_url
            .as_deref()
            .context("DATABASE_URL is not set")?
            .trim();
        let options = url
            .parse::<PgConnectOptions>()
            .ok()
            .filter(|_| url.starts_with("postgres"));
        let options = options
            .context("DATABASE_URL is not a URL such as postgres://USER:PASSWORD@HOST/NAME")?
            .application_name("tapestry");
        let keys = self.encryption_key.as_deref().context(
            "TAPESTRY_ENCRYPTION_KEY is not set; make one with `openssl rand -base64 32`",
        )?;
        Ok(Store::new(
            options,
            self.database_connections,
            keys.parse()
                .map_err(|advice| anyhow!("TAPESTRY_ENCRYPTION_KEY: {advice}"))?,
        ))
    }

    pub fn authenticator(&self) -> anyhow::Result<Authenticator> {
        let (signer, oidc) = (
            self.signing.signer()?,
            self.oidc_issuer
                .as_deref()
                .map(|issuer| self.oidc(issuer))
                .transpose()?,
        );
        ensure!(
            signer.is_some() || oidc.is_some(),
            "set TAPESTRY_JWT_SECRET or TAPESTRY_OIDC_ISSUER: there is no mode without authentication"
        );
        if let Some(oidc) = &oidc {
            tokio::spawn(oidc.clone().keep_fresh());
        }
        Authenticator::new(signer.as_ref(), oidc)
    }

    fn oidc(&self, issuer: &str) -> anyhow::Result<Oidc> {
        let is_safe = |url: url::Url| {
            url.scheme() == "https"
                || matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
        };
        ensure!(
            url::Url::parse(issuer).is_ok_and(is_safe),
            "TAPESTRY_OIDC_ISSUER must be an https URL"
        );
        let audience = self.oidc_audience.as_ref().or(self.oidc_client_id.as_ref());
        Oidc::new(OidcSettings {
            issuer: issuer.into(),
            audience: audience
                .context(
                    "TAPESTRY_OIDC_ISSUER needs TAPESTRY_OIDC_AUDIENCE or TAPESTRY_OIDC_CLIENT_ID",
                )?
                .clone(),
            client_id: self.oidc_client_id.clone(),
            groups_claim: self.oidc_groups_claim.clone(),
            role_map: self.role_map.clone(),
        })
    }
}
