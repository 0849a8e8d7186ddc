//! Works out the server, the token and the namespace from flags, the environment and the contexts.
//!
//! A context's token goes only to that context's server.

use std::path::{Path, PathBuf};

use url::Url;

use super::config::{Config, Context};
use crate::{
    client::{
        error::{Error, Result},
        files,
    },
    model::{document, kubeconfig::certificates_in, text::NAMESPACE},
};

/// What the person asked for. A flag goes before its variable.
#[derive(Default)]
pub struct Asked {
    pub context: Option<String>,
    /// Whether `context` is from a flag, and so must be repeated in a command that is suggested.
    pub is_context_a_flag: bool,
    pub namespace: Option<String>,
    pub ca_file: Option<PathBuf>,
    pub url: Option<String>,
    pub token: Option<String>,
}

#[derive(Debug, PartialEq)]
pub struct Destination {
    pub url: Url,
    pub token: String,
    /// The context whose token it is. `None` if it is from the environment.
    pub context: Option<String>,
    pub namespace: Option<String>,
    pub ca: Option<String>,
}

impl Asked {
    /// A pipeline that gives both variables does not depend on a file.
    pub fn needs_contexts(&self) -> bool {
        self.url.is_none() || self.token.is_none() || self.context.is_some()
    }

    pub fn url(&self) -> Result<Option<Url>> {
        let url = self.url.as_deref().map(parse_url).transpose();
        url.map_err(|error| error.at("TAPESTRY_URL"))
    }

    pub fn ca(&self) -> Result<Option<String>> {
        self.ca_file.as_deref().map(read_ca).transpose()
    }

    pub fn resolve(&self, mut config: Config) -> Result<Destination> {
        let url = self.url()?;
        let chosen = self.choose_context(&mut config, url.as_ref())?;
        let (name, context) = chosen.unzip();

        let Some(url) = url.or(context.as_ref().map(|context| context.url.clone())) else {
            return Err(Error::refused(
                "no server is set; run `tapestry login URL`, or set TAPESTRY_URL and TAPESTRY_TOKEN",
            ));
        };
        let stored_token = context.as_ref().and_then(|context| context.token.clone());
        let token = match (&self.token, stored_token) {
            (Some(token), _) => parse_token(token).map_err(|error| error.at("TAPESTRY_TOKEN"))?,
            (None, Some(token)) => token,
            (None, None) => {
                return Err(Error::refused(format!(
                    "you are not signed in to {url}; run `tapestry login`, or set TAPESTRY_TOKEN"
                )));
            }
        };

        let stored_namespace = context
            .as_ref()
            .and_then(|context| context.namespace.clone());
        Ok(Destination {
            url,
            token,
            context: name.filter(|_| self.token.is_none()),
            namespace: self.namespace.clone().or(stored_namespace),
            ca: self.ca()?.or(context.and_then(|context| context.ca)),
        })
    }

    fn choose_context(
        &self,
        config: &mut Config,
        url: Option<&Url>,
    ) -> Result<Option<(String, Context)>> {
        let Some(name) = self.context.clone().or(config.current_context.clone()) else {
            return Ok(None);
        };
        let context = config.context_mut(&name)?;
        match url {
            Some(url) if *url != context.url && self.context.is_some() => {
                Err(Error::refused(format!(
                    "the context {name} is for {}, but TAPESTRY_URL is {url}; leave one of them out",
                    context.url
                )))
            }
            Some(url) if *url != context.url => Ok(None),
            _ => Ok(Some((name, context.clone()))),
        }
    }
}

/// No error quotes the text, which may hold a token or a password.
pub fn parse_url(text: &str) -> Result<Url> {
    let text = text.trim();
    if is_like_a_token(text) {
        return Err(Error::refused("it is a token, and not a URL"));
    }
    let parsed = if text.contains("://") {
        Url::parse(text)
    } else {
        Url::parse(&format!("https://{text}"))
    };
    let is_http = |url: &Url| matches!(url.scheme(), "http" | "https");
    let Some(mut url) = parsed.ok().filter(is_http) else {
        return Err(Error::refused(
            "it is not a URL such as https://tapestry.example.com",
        ));
    };
    if !url.username().is_empty() || url.password().is_some() {
        return Err(Error::refused("the URL must have no user or password"));
    }

    let path = url.path().trim_end_matches('/');
    let root = path.strip_suffix("/api/v1").unwrap_or(path).to_owned();
    url.set_path(&root);
    url.set_query(None);
    url.set_fragment(None);
    Ok(url)
}

/// A JWT begins with `{"` in base64.
pub fn is_like_a_token(text: &str) -> bool {
    text.starts_with("eyJ") && text.contains('.')
}

/// Takes a token as it is copied: with a line break after it, or `Bearer` before it.
pub fn parse_token(text: &str) -> Result<String> {
    let text = text.trim();
    let token = text.strip_prefix("Bearer ").unwrap_or(text).trim();
    if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Error::refused(
            "the token is empty, or has a space or another character that no token has",
        ));
    }
    Ok(token.into())
}

pub fn parse_namespace(text: &str) -> Result<String, &'static str> {
    if !NAMESPACE.fits(text) {
        return Err("a namespace has lower-case letters, digits and hyphens, such as team-a");
    }
    Ok(text.into())
}

fn read_ca(path: &Path) -> Result<String> {
    let text = document::decode(&files::read(path)?).unwrap_or_default();
    certificates_in(text.as_bytes())
        .ok_or_else(|| Error::refused("it holds no PEM certificate").at(files::name_of(path)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn resolve(context: &str, url: &str, token: &str) -> Result<Destination> {
        let config = json!({"currentContext": "prod", "contexts": {
            "prod": {"url": "https://prod.example.com", "token": "of-prod", "namespace": "shop"},
            "test": {"url": "https://test.example.com", "token": "of-test"},
        }});
        let given = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        let asked = Asked {
            context: given(context),
            url: given(url),
            token: given(token),
            ..Asked::default()
        };
        asked.resolve(serde_json::from_value(config).unwrap())
    }

    #[test]
    fn a_stored_token_goes_only_to_its_own_server() {
        assert_eq!(resolve("", "", "").unwrap().token, "of-prod");
        assert_eq!(resolve("test", "", "").unwrap().token, "of-test");
        assert_eq!(
            resolve("", "prod.example.com/", "").unwrap().token,
            "of-prod"
        );
        assert!(resolve("", "http://prod.example.com", "").is_err());
        assert!(resolve("", "https://other.example.com", "").is_err());
        assert!(resolve("test", "https://prod.example.com", "given").is_err());
    }

    #[test]
    fn the_environment_overrides_a_context() {
        let other = resolve("", "https://other.example.com", "Bearer given\r\n").unwrap();
        assert_eq!(other.token, "given");
        assert_eq!((other.context, other.namespace), (None, None));

        let same = resolve("", "", "given").unwrap();
        assert_eq!(same.url.as_str(), "https://prod.example.com/");
        assert_eq!((same.context, same.namespace), (None, Some("shop".into())));
    }

    #[test]
    fn a_url_is_taken_as_people_copy_it() {
        for text in [
            "a.example/x",
            " https://a.example/x/api/v1/",
            "https://a.example/x/#token=t",
        ] {
            assert_eq!(parse_url(text).unwrap().as_str(), "https://a.example/x");
        }
        for text in ["", "ftp://a.example", "https://me:hunter2@a.example"] {
            assert!(!parse_url(text).unwrap_err().lines[0].contains("hunter2"));
        }
    }
}
