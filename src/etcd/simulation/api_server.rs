//! Answers the controllers' HTTP requests as an API server would, from the world's objects.

use std::{future, io, sync::Arc};

use http::{Method, Request, Response};
use kube::{Client, client::Body};
use serde_json::{Value, json};

use super::{
    objects::{CLAIMS, Object, PLURALS, Path, path},
    world::{SharedWorld, World},
};

struct Refusal(u16, &'static str);

const NOT_FOUND: Refusal = Refusal(404, "not found");
const CONFLICT: Refusal = Refusal(409, "the object has been modified");
const OVER_QUOTA: Refusal = Refusal(403, "exceeded quota: storage");

pub fn client(world: &SharedWorld) -> Client {
    let world = world.clone();
    let service = tower::service_fn(move |request: Request<Body>| {
        let (head, body) = request.into_parts();
        // The body is in memory, so this does not wait.
        let body = futures::executor::block_on(body.collect_bytes()).unwrap();
        future::ready(respond(&mut world.lock(), &head, &body))
    });
    Client::new(service, "default")
}

fn respond(
    world: &mut World,
    head: &http::request::Parts,
    body: &[u8],
) -> io::Result<Response<Body>> {
    let is_write = head.method != Method::GET;
    if world.is_worker_dead() {
        return Err(io::ErrorKind::ConnectionReset.into());
    }
    let answer = route(world, head, body);
    // The write has been made, and its answer is lost.
    if is_write && world.count_write() {
        return Err(io::ErrorKind::ConnectionReset.into());
    }

    let (code, text) = match answer {
        Ok(text) => (200, text),
        Err(Refusal(code, message)) => {
            let reason = if code == 404 { "NotFound" } else { "" };
            let status =
                json!({"status": "Failure", "code": code, "message": message, "reason": reason});
            (code, status.to_string())
        }
    };
    Ok(Response::builder()
        .status(code)
        .body(Body::from(text.into_bytes()))
        .unwrap())
}

fn route(world: &mut World, head: &http::request::Parts, body: &[u8]) -> Result<String, Refusal> {
    let (_, rest) = head.uri.path().split_once("/namespaces/").unwrap();
    let mut segments = rest.split('/');
    let mut next = || segments.next().unwrap_or_default();
    let (namespace, plural, name, subresource) = (next(), next(), next(), next());
    let body: Value = serde_json::from_slice(body).unwrap_or_default();
    if plural == "events" && head.method == Method::GET {
        return Ok(r#"{"metadata":{},"items":[]}"#.into());
    }
    if plural == "events" {
        world
            .published
            .insert(body["reason"].as_str().unwrap().into());
        world
            .trace
            .push(format!("  {}: {}", body["reason"], body["message"]));
        return Ok(r#"{"metadata":{},"involvedObject":{}}"#.into());
    }

    let plural = PLURALS.into_iter().find(|known| *known == plural).unwrap();
    let name = body["metadata"]["name"].as_str().unwrap_or(name);
    let path = path(plural, namespace, name);
    let existing = world.objects.get(&path);
    let is_apply = head
        .headers
        .get("content-type")
        .is_some_and(|kind| kind == "application/apply-patch+yaml");
    let object = match head.method {
        Method::GET if name.is_empty() => return Ok(list(world, &path, head.uri.query())),
        Method::GET if subresource == "log" => return Ok(String::new()),
        Method::GET => existing.ok_or(NOT_FOUND)?,
        Method::POST if existing.is_some() => return Err(CONFLICT),
        Method::POST => create(world, &path, body)?,
        Method::PATCH if is_apply => apply(world, &path, existing, body)?,
        Method::DELETE => {
            let existing = current(existing, &body["preconditions"])?;
            world.deleted_by_tapestry.push(existing.clone());
            world.objects.delete(&path);
            existing
        }
        Method::PATCH => {
            current(existing, &body["metadata"])?;
            world.objects.patch(&path, &body).unwrap()
        }
        _ => {
            let mut json = current(existing, &body["metadata"])?.json.clone();
            json["status"] = body["status"].clone();
            world.objects.put(&path, json)
        }
    };
    Ok(object.text().into())
}

/// The object, if it has the UID and the version that a request names.
fn current(existing: Option<Arc<Object>>, named: &Value) -> Result<Arc<Object>, Refusal> {
    let existing = existing.ok_or(NOT_FOUND)?;
    let differs =
        |field| !named[field].is_null() && named[field] != existing.json["metadata"][field];
    if differs("uid") || differs("resourceVersion") {
        return Err(CONFLICT);
    }
    Ok(existing)
}

fn list(world: &World, path: &Path, query: Option<&str>) -> String {
    let mut parameters = url::form_urlencoded::parse(query.unwrap_or_default().as_bytes());
    let selector = parameters
        .find(|(key, _)| key == "labelSelector")
        .unwrap_or_default()
        .1;
    let terms: Vec<_> = selector
        .split(',')
        .filter_map(|term| term.split_once('='))
        .collect();

    let mut objects = world.objects.list(path.plural, &path.namespace);
    objects.retain(|object| {
        terms
            .iter()
            .all(|(key, value)| object.label(key) == Some(value))
    });
    let items: Vec<_> = objects.iter().map(|object| object.text()).collect();
    format!(r#"{{"metadata":{{}},"items":[{}]}}"#, items.join(","))
}

fn create(world: &mut World, path: &Path, body: Value) -> Result<Arc<Object>, Refusal> {
    let is_full = |most| world.objects.list(CLAIMS, &path.namespace).len() >= most;
    if path.plural == CLAIMS && world.most_claims.is_some_and(is_full) {
        return Err(OVER_QUOTA);
    }
    Ok(world.objects.put(path, body))
}

/// Tapestry is the only one who applies, so all but status and the server's own metadata is replaced.
fn apply(
    world: &mut World,
    path: &Path,
    existing: Option<Arc<Object>>,
    mut body: Value,
) -> Result<Arc<Object>, Refusal> {
    if existing.is_none() && body["metadata"].get("uid").is_none() {
        return create(world, path, body);
    }
    let existing = current(existing, &body["metadata"]).map_err(|_| CONFLICT)?;
    for field in ["uid", "creationTimestamp", "generation"] {
        body["metadata"][field] = existing.json["metadata"][field].clone();
    }
    if let Some(status) = existing.json.get("status") {
        body["status"] = status.clone();
    }
    Ok(world.objects.put(path, body))
}
