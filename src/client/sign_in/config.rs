//! The file of named contexts. It holds tokens, so only its owner may read it, and no error quotes it.

use std::{
    collections::BTreeMap,
    fs::File,
    path::{self, PathBuf},
};

use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use crate::{
    client::{
        error::{Error, Result},
        files::{self, Readers},
        format::Syntax,
        terminal::say,
    },
    model::{
        document::{self, DocumentError},
        object::to_json,
    },
};

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Config {
    pub current_context: Option<String>,
    pub contexts: BTreeMap<String, Context>,
    /// What a later release has added, so that writing the file does not lose it.
    #[serde(flatten)]
    unknown: BTreeMap<String, Value>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Context {
    pub url: Url,
    pub namespace: Option<String>,
    /// The certificates of a private CA, in PEM.
    pub ca: Option<String>,
    pub token: Option<String>,
    pub renewal: Option<Renewal>,
    #[serde(flatten)]
    unknown: BTreeMap<String, Value>,
}

impl Context {
    pub fn new(url: Url) -> Self {
        Self {
            url,
            namespace: None,
            ca: None,
            token: None,
            renewal: None,
            unknown: BTreeMap::new(),
        }
    }
}

/// How to get the next token from an OIDC issuer.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Renewal {
    #[serde(flatten)]
    pub registration: Registration,
    pub refresh_token: String,
}

/// This program, as an issuer knows it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Registration {
    pub client_id: String,
    /// The audience of the tokens that the API takes.
    pub audience: String,
    pub token_endpoint: Url,
    pub revocation_endpoint: Option<Url>,
}

impl Config {
    pub fn context_mut(&mut self, name: &str) -> Result<&mut Context> {
        self.contexts.get_mut(name).ok_or_else(|| {
            Error::refused(format!(
                "there is no context {name:?}; `tapestry context` lists them"
            ))
        })
    }
}

#[derive(Clone)]
pub struct ConfigFile {
    path: PathBuf,
}

/// The config, while no other process can change it. A refresh token may work only once, so two
/// must not renew at the same time.
pub struct LockedConfig {
    pub config: Config,
    path: PathBuf,
    _lock: File,
}

impl ConfigFile {
    pub fn locate() -> Result<Self> {
        let named = std::env::var_os("TAPESTRY_CONFIG").filter(|path| !path.is_empty());
        let path = match named {
            Some(path) => path::absolute(path).map_err(Error::refused)?,
            None => {
                let folders = etcetera::choose_base_strategy()
                    .map_err(|_| Error::refused("there is no home folder; set TAPESTRY_CONFIG"))?;
                folders.config_dir().join("tapestry").join("config.yaml")
            }
        };
        // If it is a link, the link stays.
        let path = path.canonicalize().unwrap_or(path);
        Ok(Self { path })
    }

    pub fn read(&self) -> Result<Config> {
        if !self.path.exists() {
            return Ok(Config::default());
        }
        let name = files::name_of(&self.path);
        if files::can_others_read(&self.path) {
            say(format!(
                "warning: others can read the tokens in {name}; `chmod 600` it"
            ));
        }

        let bytes = files::read(&self.path)?;
        match document::decode(&bytes).and_then(|text| document::yaml(&text)) {
            Ok(json) => Config::deserialize(json).map_err(|_| {
                Error::refused(
                    "it is not a file of contexts, each with a url; mend it or delete it",
                )
                .at(name)
            }),
            Err(DocumentError::Empty) => Ok(Config::default()),
            Err(error) => Err(Error::refused(error).at(name)),
        }
    }

    pub fn lock(&self) -> Result<LockedConfig> {
        files::make_private_folder(self.path.parent().unwrap_or(&self.path))?;
        let lock_path = self.path.with_added_extension("lock");
        let lock = File::create(&lock_path).map_err(files::cannot_write(&lock_path))?;
        lock.lock().map_err(files::cannot_write(&lock_path))?;
        Ok(LockedConfig {
            config: self.read()?,
            path: self.path.clone(),
            _lock: lock,
        })
    }
}

impl LockedConfig {
    pub fn save(self) -> Result {
        let text = Syntax::Yaml.document(&to_json(&self.config));
        files::write(&self.path, &text, Readers::Owner)
    }
}
