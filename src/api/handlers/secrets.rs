//! Puts Secrets. The row's spec is the list of keys; the values are its credential.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::submit::{Edit, submit};
use crate::{
    api::{call::Call, problem::Problem, route::Answer},
    model::{
        admission::check_name,
        fault::{Faults, child},
        kind::Kind,
        marks::Labels,
        text,
    },
};

/// The whole content of a Secret.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SecretValues {
    /// The values, by key.
    #[schemars(extend("example" = {"AWS_ACCESS_KEY_ID": "backup-writer", "AWS_SECRET_ACCESS_KEY": "its-secret-key"}))]
    string_data: Labels,
}

pub async fn put(call: Call) -> Answer {
    let values = admit(&call.key.name, call.document()?)?.string_data;
    let plain = serde_json::to_vec(&values).map_err(Problem::internal)?;
    submit(&call, &call.key, |old| {
        let mut edit = Edit::upsert(&call.key, old);
        edit.row.spec = values.keys().cloned().collect();
        edit.row.credential = Some(
            call.app
                .store
                .cipher
                .seal(&call.key, &plain)
                .map_err(Problem::internal)?,
        );
        Ok(edit)
    })
    .await
}

/// Serde's own errors would quote the values.
fn admit(name: &str, body: Value) -> Result<SecretValues, Faults> {
    let mut faults = Faults::default();
    check_name(Kind::Secret, name, &mut faults);
    for field in body
        .as_object()
        .into_iter()
        .flat_map(|fields| fields.keys())
        .filter(|field| *field != "stringData")
    {
        faults.add(
            &child("", field),
            "is not a known field; the only one is stringData",
        );
    }
    for (key, value) in body
        .get("stringData")
        .and_then(Value::as_object)
        .into_iter()
        .flatten()
    {
        faults.require(
            text::SECRET_KEY.fits(key),
            &child("/stringData", key),
            "is not a valid key; use letters, digits, '-', '_' and '.'",
        );
        faults.require(
            value.is_string(),
            &child("/stringData", key),
            "must be a string, so put it in quotes",
        );
    }
    faults.into_result()?;
    let values = Some(body)
        .filter(Value::is_object)
        .and_then(|body| SecretValues::deserialize(body).ok());
    values.ok_or_else(|| Faults::one("/stringData", "must be an object of strings"))
}
