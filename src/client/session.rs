//! What every command that talks to a server starts from.

use super::{
    api::Api,
    error::Result,
    format::shell_word,
    names,
    sign_in::{
        bearer::Bearer,
        config::{Config, ConfigFile},
        destination::Asked,
    },
};
use crate::model::kind::{Key, Kind};

const DEFAULT_NAMESPACE: &str = "default";

pub struct Session {
    pub api: Api,
    pub namespace: String,
    /// Whether `-n` was given.
    pub is_namespace_a_flag: bool,
    /// The context whose token is used, if any.
    pub context: Option<String>,
    /// The flags that bring another command to the same server.
    context_flag: String,
}

impl Session {
    pub fn open(asked: &Asked) -> Result<Self> {
        let mut config = Config::default();
        if asked.needs_contexts() {
            config = ConfigFile::locate()?.read()?;
        }
        let destination = asked.resolve(config)?;

        let url = destination.url;
        let bearer = Bearer::new(destination.token, destination.context.clone(), url.clone());
        let context_flag = match &asked.context {
            Some(name) if asked.is_context_a_flag => format!(" --context {}", shell_word(name)),
            _ => String::new(),
        };
        Ok(Self {
            api: Api::new(url, destination.ca.as_deref(), Some(bearer))?,
            namespace: destination.namespace.unwrap_or(DEFAULT_NAMESPACE.into()),
            is_namespace_a_flag: asked.namespace.is_some(),
            context: destination.context,
            context_flag,
        })
    }

    /// Reads `NAME` or `KIND/NAME`.
    pub fn key(&self, kind: Kind, text: &str) -> Result<Key> {
        names::key(text, &[kind], &self.namespace)
    }

    /// How a command that is suggested begins, so that it goes where this one went.
    pub fn program(&self) -> String {
        let mut program = format!("tapestry{}", self.context_flag);
        if self.is_namespace_a_flag {
            program += &format!(" -n {}", self.namespace);
        }
        program
    }
}
