//! A request to the API, before it is sent. No I/O.

use std::time::Duration;

use http::Method;
use serde_json::{Value, json};
use url::Url;

use crate::{
    client::error::{Error, Result},
    model::kind::{Key, Kind},
};

#[derive(Clone)]
pub struct Request {
    pub method: Method,
    /// From the server's root. Each is one segment, whatever it holds.
    segments: Vec<String>,
    query: Vec<(&'static str, String)>,
    pub body: Option<Value>,
    pub if_match: Option<String>,
    /// Whether it is refused if the resource exists.
    pub if_absent: bool,
    /// How long the server may hold the reply.
    pub hold: Duration,
}

impl Request {
    /// A GET of a path outside the API.
    pub fn at_root(file: &str) -> Self {
        Self {
            method: Method::GET,
            segments: vec![file.into()],
            query: Vec::new(),
            body: None,
            if_match: None,
            if_absent: false,
            hold: Duration::ZERO,
        }
    }

    /// A GET of a path under `/api/v1`.
    pub fn at(segments: &[&str]) -> Self {
        Self::at_root("api").below(&["v1"]).below(segments)
    }

    /// With no namespace, those of all namespaces.
    pub fn collection(kind: Kind, namespace: Option<&str>) -> Self {
        match namespace {
            Some(namespace) if kind.is_namespaced() => {
                Self::at(&["namespaces", namespace, kind.plural()])
            }
            _ => Self::at(&[kind.plural()]),
        }
    }

    pub fn resource(key: &Key) -> Self {
        Self::collection(key.kind, Some(&key.namespace)).below(&[&key.name])
    }

    /// It is refused if the name is taken.
    pub fn create(key: &Key, spec: Value) -> Self {
        let request = Self::collection(key.kind, Some(&key.namespace)).method(Method::POST);
        request.body(json!({"metadata": {"name": key.name}, "spec": spec}))
    }

    /// The operations, events or audit entries of one resource.
    pub fn history(list: &str, key: &Key) -> Self {
        let request = Self::at(&[list])
            .with("kind", key.kind)
            .with("name", &key.name);
        request.with_any(
            "namespace",
            key.kind.is_namespaced().then_some(&key.namespace),
        )
    }

    pub fn below(mut self, segments: &[&str]) -> Self {
        self.segments
            .extend(segments.iter().map(ToString::to_string));
        self
    }

    pub fn method(mut self, method: Method) -> Self {
        self.method = method;
        self
    }

    pub fn body(mut self, body: Value) -> Self {
        self.body = Some(body);
        self
    }

    pub fn with(mut self, parameter: &'static str, value: impl ToString) -> Self {
        self.query.push((parameter, value.to_string()));
        self
    }

    pub fn with_any(self, parameter: &'static str, value: Option<impl ToString>) -> Self {
        match value {
            Some(value) => self.with(parameter, value),
            None => self,
        }
    }

    pub fn if_match(mut self, etag: Option<String>) -> Self {
        self.if_match = etag;
        self
    }

    pub fn if_absent(mut self) -> Self {
        self.if_absent = true;
        self
    }

    pub fn held_for(mut self, hold: Duration) -> Self {
        self.hold = hold;
        self.with("wait", format!("{}ms", hold.as_millis()))
    }

    pub fn validate_only(self) -> Self {
        self.with("validateOnly", true)
    }

    /// Whether it can change anything.
    pub fn is_write(&self) -> bool {
        let is_validation = self.query.iter().any(|(name, _)| *name == "validateOnly");
        self.method != Method::GET && !is_validation
    }

    pub fn url(&self, server: &Url) -> Result<Url> {
        for segment in &self.segments {
            // A URL drops these, and would then name something else.
            if matches!(segment.as_str(), "" | "." | "..") || segment.contains(char::is_control) {
                return Err(Error::refused(format!("{segment:?} is not a name")));
            }
        }

        let mut url = server.clone();
        url.path_segments_mut()
            .map_err(|()| Error::refused(format!("{server} is not the URL of a server")))?
            .pop_if_empty()
            .extend(&self.segments);
        if !self.query.is_empty() {
            url.query_pairs_mut().extend_pairs(&self.query);
        }
        Ok(url)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_one_segment() {
        let server = Url::parse("https://a.example/x").unwrap();
        let url = |name| Request::resource(&Kind::EtcdCluster.key("shop", name)).url(&server);
        assert_eq!(
            url("../b?c#d%2e").unwrap().path(),
            "/x/api/v1/namespaces/shop/etcdclusters/..%2Fb%3Fc%23d%252e"
        );
        for name in ["", ".", "..", ".\n."] {
            assert!(url(name).is_err(), "{name}");
        }
    }
}
