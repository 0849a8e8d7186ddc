//! Operations, events and the change feed. A long-poll holds no database connection while it waits.

use axum::{Json, response::IntoResponse};
use http::StatusCode;
use serde_json::{Value, json};
use tokio::sync::watch;
use uuid::Uuid;

use crate::{
    api::{
        call::Call,
        problem::Problem,
        replies::{self, Page, Shown},
        route::{Answer, Parameter},
    },
    model::{
        kind::Kind,
        object::to_json,
        operation::{OperationState, Target},
    },
    store::{
        HistoryFilter,
        feed::{Changed, Cursor},
    },
};

/// The field of a change that carries a resource of this kind.
pub fn change_field(kind: Kind) -> String {
    let (first, rest) = kind.name().split_at(1);
    first.to_lowercase() + rest
}

/// Waits for news. False when the reply is due anyway.
async fn more_news(call: &Call, news: &mut watch::Receiver<Option<Cursor>>) -> bool {
    tokio::select! {
        biased;
        () = tokio::time::sleep_until(call.wait_until) => false,
        () = call.app.shutdown.cancelled() => false,
        changed = news.changed() => changed.is_ok(),
    }
}

pub async fn operation(call: Call) -> Answer {
    let missing = || Problem::not_found("the operation");
    let id = call.segment("id").parse().map_err(|_| missing())?;
    let mut news = call.app.store.subscribe();
    loop {
        let operation = call.app.store.operation(id).await?;
        let operation = operation
            .filter(|found| {
                call.caller
                    .level(found.target.namespace.as_deref().unwrap_or_default())
                    .is_some()
            })
            .ok_or_else(missing)?;
        if operation.state.is_final() || !more_news(&call, &mut news).await {
            return Ok(replies::json(&operation));
        }
    }
}

fn filter(call: &Call) -> Result<HistoryFilter, Problem> {
    Ok(HistoryFilter {
        namespaces: match call.text(Parameter::TargetNamespace) {
            Some(namespace) => Some(
                call.caller
                    .level(namespace)
                    .map(|_| namespace.to_owned())
                    .into_iter()
                    .collect(),
            ),
            None => call.caller.visible(),
        },
        kind: call.parsed(
            Parameter::TargetKind,
            "must be ClusterBinding, EtcdCluster, EtcdBackup, EtcdRestore or Secret",
            Kind::named,
        )?,
        name: call.text(Parameter::TargetName).map(String::from),
        state: call.parsed(
            Parameter::State,
            "must be Pending, Running, Succeeded, Failed or Superseded",
            OperationState::named,
        )?,
        before: call.page_start(|id| id.parse::<Uuid>().ok())?,
        limit: call.page_size()? + 1,
    })
}

pub async fn operations(call: Call) -> Answer {
    let (filter, cursor) = (filter(&call)?, call.app.store.cursor().await?);
    let mut items = call.app.store.operations(&filter).await?;
    let next_page_token = replies::cut(&mut items, filter.limit - 1, |operation| {
        operation.id.to_string()
    });
    Ok(replies::json(&Page {
        items,
        next_page_token,
        cursor: Some(cursor.to_string()),
    }))
}

pub async fn events(call: Call) -> Answer {
    let (filter, cursor) = (filter(&call)?, call.app.store.cursor().await?);
    let mut items = call.app.store.events(&filter).await?;
    let next_page_token = replies::cut(&mut items, filter.limit - 1, |event| event.id.to_string());
    Ok(replies::json(&Page {
        items,
        next_page_token,
        cursor: Some(cursor.to_string()),
    }))
}

pub async fn changes(call: Call) -> Answer {
    let (store, size) = (&call.app.store, call.page_size()?);
    let mut news = store.subscribe();
    let mut cursor = match call.parsed(
        Parameter::Cursor,
        "must be the cursor of a list, or of this feed",
        |text| text.parse().ok(),
    )? {
        Some(cursor) => cursor,
        None => store.cursor().await?,
    };
    let gone = || {
        Problem::new(
            StatusCode::GONE,
            "cursor_expired",
            "the feed no longer reaches back to this cursor; list again, and follow from there",
        )
    };
    loop {
        let batch = store.changes(cursor, size).await?.ok_or_else(gone)?;
        let changed: Vec<_> = batch
            .0
            .iter()
            .filter(|changed| call.caller.level(changed.namespace()).is_some())
            .collect();
        let at_end = std::mem::replace(&mut cursor, batch.1) == batch.1;
        if !changed.is_empty() || (at_end && !more_news(&call, &mut news).await) {
            let items = changed.into_iter().map(change).collect();
            return Ok(Json(Page {
                items,
                next_page_token: None,
                cursor: Some(cursor.to_string()),
            })
            .into_response());
        }
    }
}

fn change(changed: &Changed) -> Value {
    to_json(&match changed {
        Changed::Resource(key, None) => json!({"type": "Deleted", "target": Target::from(key)}),
        Changed::Resource(key, Some(row)) => {
            json!({"type": "Changed", "target": Target::from(key), change_field(key.kind): Shown::of(row, true)})
        }
        Changed::Operation(operation) => {
            json!({"type": "Operation", "target": operation.target, "operation": operation})
        }
        Changed::Event(event) => json!({"type": "Event", "target": event.target, "event": event}),
    })
}
