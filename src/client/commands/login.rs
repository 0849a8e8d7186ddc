//! `login`: gets a token, checks it against the server, and stores it in a context.

use std::{path::Path, time::Duration};

use serde::Deserialize;
use tokio::time::timeout;
use url::Url;

use crate::{
    client::{
        api::{Api, Request},
        change::parse_timeout,
        error::{Error, Exit, Result},
        files, http,
        sign_in::{
            bearer::Bearer,
            browser,
            config::{Config, ConfigFile, Context, Registration},
            destination::{Asked, parse_token, parse_url},
            discovery::Discovery,
            issuer::{Issuer, Tokens},
        },
        terminal::{self, say},
    },
    model::{document, replies::Me},
};

#[derive(clap::Args)]
pub struct Login {
    /// The server. The default is TAPESTRY_URL, or else the context's
    url: Option<String>,
    /// Sign in with a token. With -, it is asked for, or read from standard input
    #[arg(long, conflicts_with_all = ["device", "port", "client_id", "scopes"])]
    token: Option<String>,
    /// Show a code to enter on another device, in place of opening a browser
    #[arg(long)]
    device: bool,
    /// The port of 127.0.0.1 that the browser comes back to. The default is any free one
    #[arg(long, conflicts_with = "device")]
    port: Option<u16>,
    /// The OIDC client, if it is not the console's
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// Ask for these scopes in place of the usual ones
    #[arg(long = "scope", value_name = "SCOPE", value_delimiter = ',')]
    scopes: Vec<String>,
    /// How long the sign-in may take
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = parse_timeout)]
    timeout: Duration,
}

#[derive(Deserialize)]
struct SignInSettings {
    oidc: Option<OidcSettings>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OidcSettings {
    issuer: String,
    client_id: String,
    audience: String,
    #[serde(default)]
    scopes: Vec<String>,
}

impl Login {
    pub async fn run(self, asked: &Asked) -> Result {
        let file = ConfigFile::locate()?;
        let url = match &self.url {
            Some(text) => Some(parse_url(text).map_err(|error| error.at("the server"))?),
            None => asked.url()?,
        };
        let (name, mut context) = choose_context(file.read()?, asked.context.clone(), url)?;
        context.ca = asked.ca()?.or(context.ca);
        if !http::is_private(&context.url) {
            say("warning: with plain http, others on the network can read your token");
        }

        let tokens = timeout(self.timeout, self.get_tokens(&context)).await;
        let tokens = tokens.map_err(|_| Error::new(Exit::TimedOut, "the sign-in timed out"))??;
        let bearer = Bearer::new(tokens.bearer.clone(), None, context.url.clone());
        let api = Api::new(context.url.clone(), context.ca.as_deref(), Some(bearer))?;
        let me: Me = api.fetch(&Request::at(&["me"])).await?;

        context.token = Some(tokens.bearer);
        context.renewal = tokens.renewal;
        let earlier = context
            .namespace
            .filter(|namespace| may_see(&me.roles, namespace));
        let namespace = asked.namespace.clone().or(earlier);
        context.namespace = namespace.or(only_namespace(&me.roles));

        let mut locked = file.lock()?;
        locked.config.contexts.insert(name.clone(), context);
        locked.config.current_context = Some(name.clone());
        locked.save()?;

        say(format!(
            "Signed in to {} as {}, in the context {name}",
            api.url, me.subject
        ));
        if me.roles.is_empty() {
            say("warning: you have no role there; an administrator must map one of your groups");
        }
        if asked.token.is_some() {
            say("warning: TAPESTRY_TOKEN is set, and overrides this sign-in");
        }
        Ok(())
    }

    async fn get_tokens(&self, context: &Context) -> Result<Tokens> {
        if let Some(token) = &self.token {
            return Ok(Tokens {
                bearer: read_token(token)?,
                renewal: None,
            });
        }

        let ca = context.ca.as_deref();
        let api = Api::new(context.url.clone(), ca, None)?;
        let settings: SignInSettings = api.fetch(&Request::at_root("sign-in.json")).await?;
        let Some(oidc) = settings.oidc else {
            return Err(Error::refused(
                "this server has no OIDC sign-in; run this again with `--token -`, and give a token",
            ));
        };

        let discovery = Discovery::fetch(&oidc.issuer, ca).await?;
        let registration = &Registration {
            client_id: self.client_id.clone().unwrap_or(oidc.client_id),
            audience: oidc.audience,
            token_endpoint: discovery.token_endpoint.clone(),
            revocation_endpoint: discovery.revocation_endpoint.clone(),
        };
        let issuer = Issuer { registration, ca };
        let mut scopes = self.scopes.clone();
        if scopes.is_empty() {
            scopes = oidc.scopes;
        }
        if scopes.is_empty() {
            scopes = discovery.default_scopes();
        }

        if self.device {
            return issuer.sign_in_by_device_code(&discovery, &scopes).await;
        }
        browser::sign_in(&issuer, &discovery, &scopes, self.port.unwrap_or(0)).await
    }
}

fn read_token(argument: &str) -> Result<String> {
    if argument != "-" {
        return parse_token(argument);
    }
    if terminal::can_ask() {
        return parse_token(&terminal::ask_secret("Token")?);
    }
    let bytes = files::read(Path::new("-"))?;
    parse_token(&document::decode(&bytes).unwrap_or_default())
}

/// The context to sign in to. One that was another server's starts afresh.
fn choose_context(
    mut config: Config,
    named: Option<String>,
    url: Option<Url>,
) -> Result<(String, Context)> {
    let Some(url) = url else {
        let name = named.or(config.current_context.clone());
        let name = name.ok_or(Error::refused("name the server: `tapestry login URL`"))?;
        let context = config.context_mut(&name)?.clone();
        return Ok((name, context));
    };

    let has_url = |name: &&String| config.contexts.get(*name).is_some_and(|one| one.url == url);
    let known = config
        .current_context
        .iter()
        .chain(config.contexts.keys())
        .find(has_url);
    let name = named.or(known.cloned()).unwrap_or_else(|| {
        let without_scheme = &url[url::Position::BeforeHost..];
        without_scheme.trim_end_matches('/').into()
    });
    let kept = config
        .contexts
        .remove(&name)
        .filter(|context| context.url == url);
    Ok((name, kept.unwrap_or(Context::new(url))))
}

fn may_see(roles: &[String], namespace: &str) -> bool {
    roles
        .iter()
        .any(|role| role.split_once(':').is_none_or(|(own, _)| own == namespace))
}

/// The namespace of a caller whose roles are all in one.
fn only_namespace(roles: &[String]) -> Option<String> {
    let namespace_of = |role: &String| Some(role.split_once(':')?.0.to_owned());
    let first = namespace_of(roles.first()?);
    let is_only = roles.iter().all(|role| namespace_of(role) == first);
    first.filter(|_| is_only)
}
