//! The route for the change feed. A caller sees only the changes in its own namespaces.

use std::sync::Arc;

use axum::{extract::State, response::Response};
use serde::Serialize;
use serde_json::{Value, json};
use utoipa_axum::{router::UtoipaMethodRouter, routes};

use super::long_poll::LongPoll;
use crate::{
    api::{
        access::AccessRule,
        app::App,
        auth::Caller,
        extract::{
            checked::{CheckedQuery, WaitUntil},
            query::{CursorQuery, PageSizeQuery, WaitQuery},
        },
        problem::{Problem, ProblemCode},
        reply::{
            error::MayFail,
            page::Page,
            resource::RowView,
            success::{Reply, verbatim},
        },
        schema_name::SchemaName,
    },
    model::{kind::Kind, object::drop_nulls, operation::Target},
    store::feed::Changed,
};

pub fn all() -> Vec<UtoipaMethodRouter<Arc<App>>> {
    vec![routes!(list_changes)]
}

/// Follow the change feed
///
/// List first, then call this with the first page's `cursor`, and again with each reply's. After a
/// 410, list again.
#[utoipa::path(
    get,
    path = "/api/v1/changes",
    operation_id = "listChanges",
    tag = "activity",
    extensions(("x-role" = json!(AccessRule::Any))),
    params(CursorQuery, WaitQuery, PageSizeQuery),
    responses(Reply<Page<FeedItem>>, MayFail<410>),
)]
async fn list_changes(
    State(app): State<Arc<App>>,
    caller: Caller,
    CheckedQuery(start): CheckedQuery<CursorQuery>,
    CheckedQuery(page_size): CheckedQuery<PageSizeQuery>,
    wait_until: WaitUntil,
) -> Result<Response, Problem> {
    let size = page_size.size()?;
    let mut poll = LongPoll::start(&app, wait_until);
    let mut cursor = match start.cursor()? {
        Some(cursor) => cursor,
        None => app.store.cursor().await?,
    };

    loop {
        let batch = app.store.changes(cursor, size).await?;
        let batch = batch.ok_or_else(cursor_expired)?;
        let is_at_end = batch.cursor == cursor;
        cursor = batch.cursor;

        // A batch may hold only other tenants' changes. The next one is then read without waiting.
        let items = visible_items(&caller, &batch.changes);
        if !items.is_empty() || (is_at_end && !poll.wait_for_change().await) {
            return verbatim(&Page {
                items,
                next_page_token: None,
                cursor: Some(cursor.to_string()),
            });
        }
    }
}

fn cursor_expired() -> Problem {
    Problem::new(
        ProblemCode::CursorExpired,
        "the feed no longer reaches back to this cursor; list again, and follow from there",
    )
}

fn visible_items(caller: &Caller, changes: &[Changed]) -> Vec<FeedItem> {
    changes
        .iter()
        .filter(|changed| caller.sees(changed.namespace()))
        .map(FeedItem::of)
        .collect()
}

/// One change, as the feed shows it.
#[derive(Serialize)]
#[serde(transparent)]
pub struct FeedItem(Value);

impl SchemaName for FeedItem {
    fn name_in_document() -> String {
        "Change".into()
    }
}

impl FeedItem {
    fn of(changed: &Changed) -> Self {
        let mut item = match changed {
            Changed::Resource(key, None) => json!({"type": "Deleted", "target": Target::from(key)}),
            Changed::Resource(key, Some(row)) => json!({
                "type": "Changed",
                "target": Target::from(key),
                Self::field_for(key.kind): RowView::of(row),
            }),
            Changed::Operation(operation) => {
                json!({"type": "Operation", "target": operation.target, "operation": operation})
            }
            Changed::Event(event) => {
                json!({"type": "Event", "target": event.target, "event": event})
            }
        };
        drop_nulls(&mut item);
        Self(item)
    }

    /// The field that carries a resource of this kind: its name, with a small first letter.
    pub fn field_for(kind: Kind) -> String {
        let (first, rest) = kind.name().split_at(1);
        first.to_lowercase() + rest
    }
}
