//! Has the server check every manifest, before any is applied.

use http::Method;
use serde_json::Value;

use super::plan::{Changing, Check, Step, keep_unnamed_fields, waits_for_earlier};
use crate::{
    client::{
        api::{Api, Request},
        error::{Error, Result},
        manifests::Manifest,
        resource::Resource,
        terminal::say,
    },
    model::kind::Kind,
};

/// Fails with every refusal, so that one run shows all that must be mended.
pub async fn check_all(api: &Api, manifests: Vec<Manifest>) -> Result<Vec<Step>> {
    let mut steps = Vec::new();
    let mut errors = Vec::new();
    let mut changing = Changing::new();
    for manifest in manifests {
        let (key, place) = (manifest.key.clone(), manifest.place.clone());
        match check(api, manifest, &changing).await {
            Ok(step) => {
                if step.differs() {
                    changing.insert(key, step.after()["spec"].take());
                }
                steps.push(step);
            }
            Err(error) if error.is_about_the_request() => {
                // What refers to it would only repeat the news.
                changing.insert(key, Value::Null);
                errors.push(error.at(place));
            }
            Err(error) => return Err(error),
        }
    }
    Error::all(errors)?;
    Ok(steps)
}

async fn check(api: &Api, manifest: Manifest, changing: &Changing) -> Result<Step> {
    let mut body = manifest.request_body()?;
    let current = api.find(&manifest.key).await?;
    if let Some(current) = &current {
        for field in keep_unnamed_fields(&mut body, current) {
            say(format!(
                "{}: keeps {field}, which the manifest does not name",
                manifest.place
            ));
        }
    }

    let request = Request::resource(&manifest.key)
        .method(Method::PUT)
        .body(body.clone());
    let check = match api.send(&request.validate_only()).await {
        Ok(reply) => Check::Passed(reply.body),
        Err(error) if waits_for_earlier(&error, &manifest, changing) => Check::Deferred,
        Err(error) => return Err(error),
    };

    let mut backups = Vec::new();
    if current.is_some() && body["stringData"]["identity"].is_string() {
        let request = Request::collection(Kind::EtcdBackup, Some(&manifest.key.namespace));
        let resources = api.list_resources(Kind::EtcdBackup, request).await?;
        backups.extend(resources.iter().flat_map(Resource::typed));
    }
    Ok(Step {
        manifest,
        body,
        current,
        check,
        backups,
    })
}
