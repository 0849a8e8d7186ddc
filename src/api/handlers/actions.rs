//! Asks a controller to do something once.

use serde_json::Value;
use uuid::Uuid;

use super::submit::{Edit, submit};
use crate::{
    api::{call::Call, problem::Problem, route::Answer},
    model::marks::Action,
    store::Row,
};

pub async fn request(call: Call, action: Action) -> Answer {
    submit(&call, &call.key, |old| {
        let row = old.ok_or_else(|| Problem::not_found(&call.key))?;
        let token = match action {
            Action::Replace => member(row, call.segment("member"))?,
            Action::Run if row.spec.get("schedule").is_none() => {
                return Err(Problem::conflict(
                    "not_applicable",
                    format!(
                        "{} has no schedule, so it runs only once; make another backup",
                        call.key
                    ),
                ));
            }
            Action::RotateCa
                if row.spec.pointer("/security/tls/enabled") == Some(&Value::Bool(false)) =>
            {
                return Err(Problem::conflict(
                    "not_applicable",
                    format!("{} does not use TLS, so it has no CA", call.key),
                ));
            }
            _ => Uuid::new_v4().to_string(),
        };
        Ok(Edit {
            row: row.clone(),
            verb: action.name(),
            request: Some((action, token)),
        })
    })
    .await
}

fn member(row: &Row, name: &str) -> Result<String, Problem> {
    let members = row
        .status
        .as_ref()
        .and_then(|status| status.get("members")?.as_array());
    if !members.is_some_and(|members| members.iter().any(|member| member["name"] == name)) {
        return Err(Problem::not_found(format!(
            "the member {name} of {}",
            row.key
        )));
    }
    match row.requests.get(Action::Replace.name()) {
        Some(other) if other != name => Err(Problem::conflict(
            "busy",
            format!("the member {other} is still being replaced"),
        )),
        _ => Ok(name.into()),
    }
}
