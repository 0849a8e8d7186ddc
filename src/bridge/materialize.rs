//! Rows to resources. An update carries the resource version that was read, so a late writer
//! cannot put an older spec back.

use std::sync::Arc;

use anyhow::Context;
use base64::{Engine, prelude::BASE64_STANDARD};
use k8s_openapi::api::core::v1::Secret;
use kube::api::{Api, DynamicObject, PostParams};
use serde_json::{Value, json};

use super::{Bridge, decide::Step};
use crate::{
    k8s::{
        ensure_namespace, has_code,
        owned::{Owner, Shelf},
        resource,
    },
    model::{
        binding::{KUBECONFIG_KEY, SecretRef},
        kind::Kind,
        marks::{self, Labels, Marked, Origin},
        object::to_json,
        status::phase,
        text,
    },
    store::Row,
};

/// Does the part of a step that is in Kubernetes. Gives the resource if it was written.
pub async fn perform(
    bridge: &Bridge,
    step: Step,
    row: Option<&Row>,
    resource: Option<&DynamicObject>,
) -> anyhow::Result<Option<Arc<DynamicObject>>> {
    let Some(row) = row else { return Ok(None) };
    let (host, key) = (&bridge.host, &row.key);
    if key.kind == Kind::ClusterBinding {
        keep_kubeconfig(bridge, step, row, resource).await?;
    }
    let (api, params) = (host.api(key.kind, &key.namespace), PostParams::default());
    let written = match (step, resource) {
        (Step::Create, _) => {
            let wanted = render(bridge, row, None)?;
            match api.create(&params, &wanted).await {
                Err(error) if has_code(&error, 404) && key.kind.is_namespaced() => {
                    ensure_namespace(&host.client, &key.namespace).await?;
                    api.create(&params, &wanted).await?
                }
                created => created?,
            }
        }
        (Step::Update, Some(_)) => {
            api.replace(&key.name, &params, &render(bridge, row, resource)?)
                .await?
        }
        (Step::Delete, Some(resource)) if !resource.is_deleted() => {
            return Ok(resource::delete(
                host,
                key,
                &with_last_wishes(&api, row, resource).await?,
                "true",
            )
            .await
            .map(|()| None)?);
        }
        _ => return Ok(None),
    };
    Ok(Some(host.cache(key.kind).learn(written)))
}

/// A delete can overtake the change before it. What that change says about deleting must still count,
/// and the rest of it is left out, since Kubernetes may be refusing it.
async fn with_last_wishes(
    api: &Api<DynamicObject>,
    row: &Row,
    resource: &DynamicObject,
) -> kube::Result<DynamicObject> {
    let mut wanted = resource.clone();
    for field in ["deletionPolicy", "deletionProtection"] {
        if let Some(value) = row.spec.get(field) {
            json_patch::merge(&mut wanted.data, &json!({"spec": {field: value}}));
        }
    }
    if wanted.data == resource.data {
        return Ok(wanted);
    }
    wanted.types = DynamicObject::new("", &row.key.kind.api_resource()).types;
    api.replace(&row.key.name, &PostParams::default(), &wanted)
        .await
}

/// Whether a Secret's values are no longer its row's. Only decrypting the row can tell.
pub fn is_edited(bridge: &Bridge, row: &Row, secret: &DynamicObject) -> bool {
    let values =
        |secret: &DynamicObject| secret.data["data"].as_object().cloned().unwrap_or_default();
    row.key.kind == Kind::Secret
        && row.origin == Origin::Api
        && render(bridge, row, Some(secret)).is_ok_and(|wanted| values(&wanted) != values(secret))
}

fn render(
    bridge: &Bridge,
    row: &Row,
    existing: Option<&DynamicObject>,
) -> anyhow::Result<DynamicObject> {
    let kind = row.key.kind;
    let mut resource = existing
        .cloned()
        .unwrap_or_else(|| DynamicObject::new(&row.key.name, &kind.api_resource()).data(json!({})));
    resource.types = DynamicObject::new("", &kind.api_resource()).types;
    let metadata = &mut resource.metadata;
    let annotations = metadata.annotations.get_or_insert_default();
    annotations.retain(|key, _| {
        marks::is_reserved(key) && key != marks::REMEMBERED_STATUS
            || key == marks::REMEMBERED_STATUS && resource.data.get("status").is_none()
    });
    annotations.extend(row.annotations.clone());
    annotations.extend(marks::labels([
        (marks::ID, &row.id),
        (marks::ORIGIN, row.origin.name()),
        (marks::GENERATION, &row.generation.to_string()),
    ]));
    annotations.extend(
        row.requests
            .iter()
            .map(|(action, token)| (marks::request_annotation(action), token.clone())),
    );
    if existing.is_none() {
        // Status cannot be written with the resource, and the controller must never see it without:
        // it would start a formed cluster empty, or run a finished restore again.
        annotations.extend(
            row.status
                .as_ref()
                .map(|status| (marks::REMEMBERED_STATUS.into(), status.to_string())),
        );
        metadata.finalizers = kind.finalizer().map(|finalizer| vec![finalizer.into()]);
    }
    let labels = metadata.labels.insert(row.labels.clone());
    if kind == Kind::Secret {
        labels.extend(marks::labels([(marks::API_SECRET, "true")]));
        let plain = bridge
            .store
            .cipher
            .open(&row.key, row.credential.as_deref().unwrap_or_default())?;
        let values: Labels = serde_json::from_slice(&plain)
            .ok()
            .context("the stored values are damaged; send them again")?;
        resource.data["data"] = values
            .into_iter()
            .map(|(key, value)| (key, BASE64_STANDARD.encode(value)))
            .collect();
    } else {
        resource.data["spec"] = row.spec.clone();
    }
    Ok(resource)
}

/// A kubeconfig that came through REST becomes a Secret, before the binding that refers to it.
async fn keep_kubeconfig(
    bridge: &Bridge,
    step: Step,
    row: &Row,
    resource: Option<&DynamicObject>,
) -> anyhow::Result<()> {
    let own = SecretRef::for_inline_kubeconfig(&row.key.name, &bridge.host.policy);
    let owner = Owner {
        instance: text::digest(row.key.path(), 10),
        path: row.key.path(),
        cluster: String::new(),
    };
    let shelf = Shelf::new(bridge.host.client.clone(), &own.namespace, owner);
    let is_used = row.spec.pointer("/secretRef/name") == Some(&Value::from(own.name.as_str()));
    // The Secret may have been deleted or edited by hand.
    let is_failing = resource.is_some_and(|resource| {
        resource.data["status"]["phase"] == phase::FAILED
            || resource.data["status"]["phase"] == phase::PENDING
    });
    match (step, &row.credential) {
        (Step::Forget, _) => drop(shelf.clear::<Secret>().await?),
        (Step::Update, _) if !is_used => drop(shelf.clear::<Secret>().await?),
        (Step::Create | Step::Update | Step::Reflect, Some(sealed))
            if step != Step::Reflect || is_failing =>
        {
            let kubeconfig = BASE64_STANDARD.encode(bridge.store.cipher.open(&row.key, sealed)?);
            let wanted = shelf
                .owner
                .render::<Secret>(&own.name, json!({"data": {KUBECONFIG_KEY: kubeconfig}}));
            match shelf.list::<Secret>().await?.first() {
                Some(held) if to_json(&held.data)[KUBECONFIG_KEY] != kubeconfig => {
                    drop(shelf.swap(&wanted, Some(held)).await?)
                }
                held => shelf.put(&wanted, held).await?,
            }
        }
        _ => {}
    }
    Ok(())
}
