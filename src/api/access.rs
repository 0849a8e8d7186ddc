//! Who may call a route. Each route states its rule once, as the `x-role` of its `#[utoipa::path]`.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    auth::{Caller, Level},
    problem::{Problem, ProblemCode},
};

pub const ROLE_EXTENSION: &str = "x-role";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AccessRule {
    /// Any caller with a valid token. The handler must show only what that caller may see.
    Any,
    /// A viewer of the namespace in the path; with none there, a viewer of everything.
    Viewer,
    /// An editor of the namespace in the path.
    Editor,
    /// An admin, on a path that has no namespace.
    Admin,
}

impl AccessRule {
    /// The rule that a route's `x-role` states. `None` if it is no rule, or does not fit the path.
    pub fn stated(role: &Value, path: &str) -> Option<Self> {
        let access = Self::deserialize(role).ok()?;
        let fits_path = match access {
            Self::Any | Self::Viewer => true,
            Self::Editor => has_namespace(path),
            Self::Admin => !has_namespace(path),
        };
        if fits_path { Some(access) } else { None }
    }

    /// `namespace` is the one in the request's path, and is empty if that has none.
    pub fn authorize(self, caller: &Caller, namespace: &str) -> Result<(), Problem> {
        let needed = match self {
            Self::Any => return Ok(()),
            Self::Viewer => Level::Viewer,
            Self::Editor | Self::Admin => Level::Editor,
        };
        let held = caller.level(namespace);
        if held.is_some_and(|held| held >= needed) {
            return Ok(());
        }

        if namespace.is_empty() {
            return Err(match needed {
                Level::Editor => needs_role("admin"),
                Level::Viewer => needs_role("admin or viewer"),
            });
        }
        // Another tenant's namespace looks like one that does not exist.
        if held.is_none() {
            return Err(Problem::not_found(format!("the namespace {namespace}")));
        }
        Err(needs_role(&format!("{namespace}:editor")))
    }
}

/// Whether a route's path names a namespace.
pub fn has_namespace(path: &str) -> bool {
    path.contains("{namespace}")
}

fn needs_role(role: &str) -> Problem {
    let detail = format!("this needs the role {role}");
    Problem::new(ProblemCode::Forbidden, detail)
}
