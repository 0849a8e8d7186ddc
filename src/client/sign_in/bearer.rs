//! The token that requests carry. A context's is renewed before it ends, and stored.

use jiff::{SignedDuration, Timestamp};
use tokio::sync::Mutex;
use url::Url;

use super::{claims::end_of, config::ConfigFile, issuer::Issuer};
use crate::client::error::{Error, Exit, Result};

const RENEW_BEFORE_END: SignedDuration = SignedDuration::from_secs(10);

pub struct Bearer {
    token: Mutex<String>,
    /// The context that the token is from, if any.
    context: Option<String>,
    server: Url,
}

impl Bearer {
    pub fn new(token: String, context: Option<String>, server: Url) -> Self {
        Self {
            token: Mutex::new(token),
            context,
            server,
        }
    }

    /// What to do when the token is refused.
    pub fn advice(&self) -> &'static str {
        match self.context {
            Some(_) => "run `tapestry login`",
            None => "give another token",
        }
    }

    pub async fn token(&self) -> Result<String> {
        let token = self.token.lock().await.clone();
        let left = end_of(&token).map(|end| end.duration_since(Timestamp::now()));
        let Some(left) = left.filter(|left| *left < RENEW_BEFORE_END) else {
            return Ok(token);
        };
        match self.replace(&token).await {
            Ok(renewed) => Ok(renewed.unwrap_or(token)),
            Err(_) if left.is_positive() => Ok(token),
            Err(error) => Err(error),
        }
    }

    /// Gets a token in place of `stale`. `None` if there is no way to.
    pub async fn replace(&self, stale: &str) -> Result<Option<String>> {
        let Some(name) = &self.context else {
            return Ok(None);
        };
        let mut token = self.token.lock().await;
        if *token == stale {
            let Some(renewed) = renew_in_file(name, &self.server, stale).await? else {
                return Ok(None);
            };
            *token = renewed;
        }
        Ok(Some(token.clone()))
    }
}

async fn renew_in_file(name: &str, server: &Url, stale: &str) -> Result<Option<String>> {
    let mut locked = ConfigFile::locate()?.lock()?;
    let context = locked.config.context_mut(name)?;
    if context.url != *server {
        return Ok(None);
    }
    // Another process has renewed it, or the person has signed in again or out.
    if context.token.as_deref() != Some(stale) {
        return Ok(context.token.clone());
    }
    let Some(renewal) = &context.renewal else {
        return Ok(None);
    };

    let issuer = Issuer {
        registration: &renewal.registration,
        ca: context.ca.as_deref(),
    };
    let tokens = issuer
        .renew(&renewal.refresh_token)
        .await
        .map_err(explain)?;
    context.token = Some(tokens.bearer.clone());
    context.renewal = tokens.renewal;
    locked.save()?;
    Ok(Some(tokens.bearer))
}

fn explain(error: Error) -> Error {
    let error = error.at("cannot renew the sign-in").of_connection();
    if error.exit == Exit::Refused {
        return error.and("run `tapestry login`");
    }
    error
}
