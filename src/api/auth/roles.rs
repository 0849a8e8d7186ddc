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

impl Role {
    fn parse(role: &str) -> Option<Self> {
        let Some((namespace, level)) = role.split_once(':') else {
            let level = match role {
                "admin" => Level::Editor,
                "viewer" => Level::Viewer,
                _ => return None,
            };
            return Some(Self {
                namespace: None,
                level,
            });
        };

        if !text::NAMESPACE.fits(namespace) {
            return None;
        }
        let level = match level {
            "editor" => Level::Editor,
            "viewer" => Level::Viewer,
            _ => return None,
        };
        Some(Self {
            namespace: Some(namespace.into()),
            level,
        })
    }

    fn applies_to(&self, namespace: &str) -> bool {
        self.namespace.as_ref().is_none_or(|own| own == namespace)
    }
}

impl FromStr for Role {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(text).ok_or_else(|| {
            format!(
                "{text:?} is not a role; the roles are admin, viewer, NAMESPACE:editor and \
                 NAMESPACE:viewer"
            )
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
    /// What the token calls the person. It is only for showing.
    pub name: Option<String>,
    pub roles: Vec<Role>,
}

impl Caller {
    /// The caller's level in a namespace. The empty one stands for what is cluster-scoped.
    pub fn level(&self, namespace: &str) -> Option<Level> {
        self.roles
            .iter()
            .filter(|role| role.applies_to(namespace))
            .map(|role| role.level)
            .max()
    }

    pub fn sees(&self, namespace: &str) -> bool {
        self.level(namespace).is_some()
    }

    /// Whether the caller has the role `admin` or `viewer`. Any other caller is a tenant.
    pub fn sees_everything(&self) -> bool {
        self.sees("")
    }

    /// The namespaces that the caller's roles name.
    pub fn named_namespaces(&self) -> Vec<String> {
        self.roles
            .iter()
            .filter_map(|role| role.namespace.clone())
            .collect()
    }

    pub fn visible(&self) -> Visible {
        if self.sees_everything() {
            return None;
        }
        Some(self.named_namespaces())
    }
}
