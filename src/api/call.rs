//! A request that has been let in, and what can be read from it.

use std::{collections::HashMap, sync::Arc, time::Duration};

use axum::extract::{FromRequestParts, Path, Request};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use bytes::Bytes;
use http::{StatusCode, header, request::Parts};
use serde_json::Value;
use tokio::time::{Instant, timeout};

use super::{
    App,
    auth::{Caller, Level},
    problem::Problem,
    route::{Access, DEFAULT_PAGE, LARGEST_PAGE, Parameter, Route},
};
use crate::model::{
    document,
    kind::{Key, Kind},
    units::parse_duration,
};

pub const LARGEST_BODY: usize = 1 << 20;
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub struct Call {
    pub app: Arc<App>,
    pub caller: Caller,
    /// The route's kind, and the namespace and name in the path. What the path lacks is empty.
    pub key: Key,
    pub parts: Parts,
    pub body: Bytes,
    /// Until when the reply may be held.
    pub wait_until: Instant,
    path: HashMap<String, String>,
    query: HashMap<String, String>,
}

impl Call {
    /// The body is read last, and only for a caller who may use the route.
    pub async fn admit(app: Arc<App>, route: &Route, request: Request) -> Result<Self, Problem> {
        let (mut parts, body) = request.into_parts();
        let caller = app
            .authenticator
            .caller(
                parts
                    .headers
                    .get(header::AUTHORIZATION)
                    .and_then(|value| value.to_str().ok()),
            )
            .await?;
        let path = Path::<HashMap<String, String>>::from_request_parts(&mut parts, &())
            .await
            .map(|path| path.0)
            .ok();
        let path = path
            .filter(|path| !path.values().any(|value| value.contains('\0')))
            .ok_or_else(|| Problem::not_found("the path"))?;
        let segment = |name| path.get(name).map_or("", String::as_str);
        let key = route
            .kind
            .unwrap_or(Kind::EtcdCluster)
            .key(segment("namespace"), segment("name"));
        authorize(&caller, route.access, &key.namespace)?;
        let query = read_query(route, parts.uri.query().unwrap_or_default())?;
        let wait = query
            .get(Parameter::Wait.name())
            .map_or(Some(Duration::ZERO), |wait| {
                parse_duration(wait).ok()?.try_into().ok()
            });
        let wait = wait.filter(|wait| *wait <= LONGEST_WAIT).ok_or_else(|| {
            Problem::bad_parameter("wait", "must be a duration such as 30s, of at most 60s")
        })?;
        let body = match timeout(
            Duration::from_secs(30),
            axum::body::to_bytes(body, LARGEST_BODY),
        )
        .await
        {
            Ok(Ok(body)) => body,
            Ok(Err(_)) => {
                return Err(Problem::new(
                    StatusCode::PAYLOAD_TOO_LARGE,
                    "too_large",
                    "the body is larger than 1 MiB, or was cut short",
                ));
            }
            Err(_) => {
                return Err(Problem::new(
                    StatusCode::BAD_REQUEST,
                    "malformed",
                    "the body did not arrive within 30 seconds",
                ));
            }
        };
        Ok(Self {
            app,
            caller,
            key,
            parts,
            body,
            wait_until: Instant::now() + wait,
            path,
            query,
        })
    }

    pub fn segment(&self, name: &str) -> &str {
        self.path.get(name).map_or("", String::as_str)
    }

    pub fn text(&self, parameter: Parameter) -> Option<&str> {
        self.query.get(parameter.name()).map(String::as_str)
    }

    pub fn header(&self, parameter: Parameter) -> Result<Option<&str>, Problem> {
        let value = self
            .parts
            .headers
            .get(parameter.name())
            .map(|value| value.to_str());
        value
            .transpose()
            .map_err(|_| Problem::bad_parameter(parameter.name(), "must be ASCII"))
    }

    /// Reads a query parameter; `wanted` completes "the parameter NAME …" when `read` refuses it.
    pub fn parsed<T>(
        &self,
        parameter: Parameter,
        wanted: &str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, Problem> {
        self.text(parameter)
            .map(|text| read(text).ok_or_else(|| Problem::bad_parameter(parameter.name(), wanted)))
            .transpose()
    }

    pub fn page_size(&self) -> Result<i64, Problem> {
        let size = |text: &str| {
            text.parse()
                .ok()
                .filter(|size| (1..=LARGEST_PAGE).contains(size))
        };
        Ok(self
            .parsed(Parameter::PageSize, "must be a number from 1 to 1000", size)?
            .unwrap_or(DEFAULT_PAGE))
    }

    /// The position that [`page_token`] encoded.
    pub fn page_start<T>(&self, read: impl Fn(&str) -> Option<T>) -> Result<Option<T>, Problem> {
        let decode = |token: &str| {
            String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(token).ok()?)
                .ok()
                .filter(|text| !text.contains('\0'))
        };
        self.parsed(
            Parameter::PageToken,
            "must be the nextPageToken of the page before",
            |token| read(&decode(token)?),
        )
    }

    pub fn document(&self) -> Result<Value, Problem> {
        let media_type = self
            .parts
            .headers
            .get(header::CONTENT_TYPE)
            .and_then(|value| value.to_str().ok())
            .unwrap_or_default();
        // YAML includes JSON, so it also reads a body whose type is not stated.
        let parse = if media_type.to_ascii_lowercase().contains("json") {
            document::json
        } else {
            document::yaml
        };
        let parsed = document::decode(&self.body).and_then(|text| parse(&text));
        parsed.map_err(|cause| {
            Problem::new(
                StatusCode::BAD_REQUEST,
                "malformed",
                format!("the body cannot be read: {cause}"),
            )
        })
    }
}

pub fn page_token(position: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(position)
}

fn authorize(caller: &Caller, access: Access, namespace: &str) -> Result<(), Problem> {
    let needed = match access {
        Access::Filtered => return Ok(()),
        Access::Viewer => Level::Viewer,
        Access::Editor => Level::Editor,
    };
    let forbidden = |role: &str| {
        Err(Problem::new(
            StatusCode::FORBIDDEN,
            "forbidden",
            format!("this needs the role {role}"),
        ))
    };
    match (caller.level(namespace), namespace) {
        (Some(level), _) if level >= needed => Ok(()),
        (_, "") => forbidden(if needed == Level::Editor {
            "admin"
        } else {
            "admin or viewer"
        }),
        (Some(_), _) => forbidden(&format!("{namespace}:editor")),
        (None, _) => Err(Problem::not_found(format!("the namespace {namespace}"))),
    }
}

/// A mistyped `validateOnly` must not become a real write, so an unknown parameter is refused.
fn read_query(route: &Route, query: &str) -> Result<HashMap<String, String>, Problem> {
    let mut values = HashMap::new();
    for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
        if !route
            .parameters
            .iter()
            .any(|parameter| !parameter.is_header() && parameter.name() == name)
        {
            return Err(Problem::bad_parameter(&name, "is not one of this route's"));
        }
        if value.contains('\0') {
            return Err(Problem::bad_parameter(&name, "has a NUL character"));
        }
        let counts = !value.is_empty() || name == Parameter::ValidateOnly.name();
        if counts
            && values
                .insert(name.to_string(), value.into_owned())
                .is_some()
        {
            return Err(Problem::bad_parameter(&name, "is given twice"));
        }
    }
    Ok(values)
}
