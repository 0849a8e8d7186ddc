//! From a kubelet's route to an API server's. No I/O.

use http::Uri;
use url::form_urlencoded;

use crate::model::text::OBJECT_NAME;

/// A query parameter, as a kubelet and as an API server call it.
type Parameter = (&'static str, &'static str);

const LOG_PARAMETERS: [Parameter; 8] = [
    ("follow", "follow"),
    ("limitBytes", "limitBytes"),
    ("previous", "previous"),
    ("sinceSeconds", "sinceSeconds"),
    ("sinceTime", "sinceTime"),
    ("stream", "stream"),
    ("tailLines", "tailLines"),
    ("timestamps", "timestamps"),
];
const STREAM_PARAMETERS: [Parameter; 5] = [
    ("command", "command"),
    ("error", "stderr"),
    ("input", "stdin"),
    ("output", "stdout"),
    ("tty", "tty"),
];
const PORT_PARAMETERS: [Parameter; 1] = [("port", "ports")];

#[derive(Debug, PartialEq)]
pub struct Route<'a> {
    pub namespace: &'a str,
    pub pod: &'a str,
    pub container: Option<&'a str>,
    pub is_read_only: bool,
    /// The path and query in the bound cluster.
    pub target: String,
}

/// `None` for any other route. A parameter that is not listed here is dropped.
pub fn parse(uri: &Uri) -> Option<Route<'_>> {
    let segments: Vec<_> = uri.path().split('/').skip(1).collect();
    let (action, names) = segments.split_first()?;
    if !names.iter().all(|name| OBJECT_NAME.fits(name)) {
        return None;
    }
    let (subresource, parameters) = match (*action, names.len()) {
        ("containerLogs", 3) => ("log", &LOG_PARAMETERS[..]),
        ("exec" | "attach", 3) => (*action, &STREAM_PARAMETERS[..]),
        ("portForward", 2) => ("portforward", &PORT_PARAMETERS[..]),
        _ => return None,
    };
    let (namespace, pod) = (names[0], names[1]);
    let container = names.get(2).copied();

    let mut query = form_urlencoded::Serializer::new(String::new());
    query.extend_pairs(container.map(|name| ("container", name)));
    for (key, value) in form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()) {
        if let Some((_, renamed)) = parameters.iter().find(|(name, _)| *name == key) {
            query.append_pair(renamed, &value);
        }
    }
    let query = query.finish();
    Some(Route {
        namespace,
        pod,
        container,
        is_read_only: subresource == "log",
        target: format!("/api/v1/namespaces/{namespace}/pods/{pod}/{subresource}?{query}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target(path: &str) -> Option<String> {
        parse(&path.parse().unwrap()).map(|route| route.target)
    }

    #[test]
    fn each_route_keeps_its_arguments_in_order() {
        assert_eq!(
            target("/exec/a/p/c?command=sh&command=-c&command=x+%26+y&input=1&output=1").unwrap(),
            "/api/v1/namespaces/a/pods/p/exec?container=c&command=sh&command=-c&command=x+%26+y&stdin=1&stdout=1"
        );
        assert_eq!(
            target("/containerLogs/a/p/c?follow=true&tailLines=5").unwrap(),
            "/api/v1/namespaces/a/pods/p/log?container=c&follow=true&tailLines=5"
        );
        assert_eq!(
            target("/portForward/a/p?port=80").unwrap(),
            "/api/v1/namespaces/a/pods/p/portforward?ports=80"
        );
    }

    #[test]
    fn a_query_cannot_name_another_container_or_turn_verification_off() {
        let asked = "/containerLogs/a/p/c?container=sidecar&insecureSkipTLSVerifyBackend=true";
        let expected = "/api/v1/namespaces/a/pods/p/log?container=c";
        assert_eq!(target(asked).unwrap(), expected);
    }

    #[test]
    fn no_other_path_is_served() {
        for path in [
            "/",
            "/pods",
            "/stats/summary",
            "/run/a/p/c",
            "/exec/a/p",
            "/exec/a/p/uid/c",
            "/exec/a/../c",
            "/exec/a/p%2F..%2Fq/c",
            "/containerLogs/a//c",
        ] {
            assert_eq!(target(path), None, "{path}");
        }
    }
}
