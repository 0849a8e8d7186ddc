//! Creates, replaces, patches and deletes resources.

use jiff::Timestamp;
use serde_json::{Value, json};
use uuid::Uuid;

use super::submit::{Edit, submit};
use crate::{
    api::{call::Call, problem::Problem, route::Answer},
    model::{
        admission::Manifest,
        binding::SecretRef,
        kind::{Key, Kind},
        marks::{self, Action},
        object::to_json,
        operation::verb,
    },
    store::Row,
};

pub async fn create(call: Call) -> Answer {
    let manifest = call
        .app
        .admission
        .admit(&call.key, call.document()?, None)?;
    let key = Key {
        name: manifest.name.clone(),
        ..call.key.clone()
    };
    submit(&call, &key, |old| match old {
        Some(_) => Err(Problem::conflict(
            "already_exists",
            format!("{key} already exists"),
        )),
        None => edit(&call, &key, &manifest, None),
    })
    .await
}

pub async fn put(call: Call) -> Answer {
    let body = call.document()?;
    submit(&call, &call.key, |old| replace(&call, body.clone(), old)).await
}

pub async fn patch(call: Call) -> Answer {
    let patch = call.document()?;
    submit(&call, &call.key, |old| {
        let old = old.ok_or_else(|| Problem::not_found(&call.key))?;
        let mut body = json!({"metadata": {"labels": old.labels, "annotations": old.annotations}, "spec": old.spec});
        json_patch::merge(&mut body, &patch);
        replace(&call, body, Some(old))
    })
    .await
}

pub async fn delete(call: Call) -> Answer {
    submit(&call, &call.key, |old| {
        let old = old.ok_or_else(|| Problem::not_found(&call.key))?;
        if old.spec.get("deletionProtection") == Some(&Value::Bool(true)) {
            return Err(Problem::conflict(
                "protected",
                format!("{} has deletionProtection; set it to false first", call.key),
            ));
        }
        Ok(Edit {
            row: Row {
                deleted_at: Some(Timestamp::now()),
                ..old.clone()
            },
            verb: verb::DELETE,
            request: None,
        })
    })
    .await
}

fn replace(call: &Call, body: Value, old: Option<&Row>) -> Result<Edit, Problem> {
    edit(
        call,
        &call.key,
        &call
            .app
            .admission
            .admit(&call.key, body, old.map(|old| &old.spec))?,
        old,
    )
}

fn edit(call: &Call, key: &Key, manifest: &Manifest, old: Option<&Row>) -> Result<Edit, Problem> {
    let mut edit = Edit::upsert(key, old);
    let row = &mut edit.row;
    row.labels.retain(|key, _| marks::is_reserved(key));
    row.labels.extend(manifest.labels.clone());
    row.annotations = manifest.annotations.clone();
    row.spec = manifest.spec.clone();
    if let Some(kubeconfig) = &manifest.kubeconfig {
        row.credential = Some(
            call.app
                .store
                .cipher
                .seal(key, kubeconfig.as_bytes())
                .map_err(Problem::internal)?,
        );
        // The spec may be the same, so only a fresh probe can say whether the new credential works.
        edit.request = old.map(|_| (Action::Retry, Uuid::new_v4().to_string()));
    } else if key.kind == Kind::ClusterBinding
        && row.spec.get("secretRef")
            != Some(&to_json(&SecretRef::for_inline_kubeconfig(
                &key.name,
                &call.app.admission.policy,
            )))
    {
        row.credential = None;
    }
    Ok(edit)
}
