//! Roles, and what they let a caller see and do.

use std::{fmt, str::FromStr};

use crate::{model::text, store::Visible};

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Eq, Ord)]
pub enum Level {
    Viewer,
    Editor,
}

/// `admin` is an editor of everything, and `viewer` a viewer of everything.
#[derive(Clone, Debug, PartialEq)]
pub struct Role {
    namespace: Option<String>,
    level: Level,
}

impl FromStr for Role {
    type Err = String;

    fn from_str(role: &str) -> Result<Self, String> {
        let (namespace, level) = match (
            role,
            role.split_once(':')
                .filter(|(namespace, _)| text::NAMESPACE.fits(namespace)),
        ) {
            ("admin", _) => (None, Level::Editor),
            ("viewer", _) => (None, Level::Viewer),
            (_, Some((namespace, "editor"))) => (Some(namespace), Level::Editor),
            (_, Some((namespace, "viewer"))) => (Some(namespace), Level::Viewer),
            _ => {
                return Err(format!(
                    "{role:?} is not a role; the roles are admin, viewer, NAMESPACE:editor and NAMESPACE:viewer"
                ));
            }
        };
        Ok(Self {
            namespace: namespace.map(String::from),
            level,
        })
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.namespace, self.level) {
            (None, Level::Editor) => f.write_str("admin"),
            (None, Level::Viewer) => f.write_str("viewer"),
            (Some(namespace), Level::Editor) => write!(f, "{namespace}:editor"),
            (Some(namespace), Level::Viewer) => write!(f, "{namespace}:viewer"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Caller {
    pub subject: String,
    pub roles: Vec<Role>,
}

impl Caller {
    /// The caller's level in a namespace. The empty one stands for what is cluster-scoped.
    pub fn level(&self, namespace: &str) -> Option<Level> {
        self.roles
            .iter()
            .filter(|role| role.namespace.as_ref().is_none_or(|own| own == namespace))
            .map(|role| role.level)
            .max()
    }

    /// The namespaces that the caller's roles name.
    pub fn named_namespaces(&self) -> Vec<String> {
        self.roles
            .iter()
            .filter_map(|role| role.namespace.clone())
            .collect()
    }

    pub fn visible(&self) -> Visible {
        self.level("").is_none().then(|| self.named_namespaces())
    }
}
