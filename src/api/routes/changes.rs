//! The route for the change feed. A caller sees only the changes in its own namespaces.

use std::sync::Arc;

use axum::{extract::State, response::Response};
use serde::{Serialize, Serializer, ser::SerializeMap};
use utoipa_axum::{router::UtoipaMethodRouter, routes};

use super::long_poll::LongPoll;
use crate::{
    api::{
        access::AccessRule,
        app::App,
        auth::Caller,
        extract::{
            checked::CheckedQuery,
            query::{CursorQuery, PageSizeQuery, WaitQuery},
        },
        limits::Work,
        problem::{Problem, ProblemCode},
        reply::{
            error::MayFail,
            page::Page,
            resource::RowView,
            success::{Reply, verbatim},
        },
        schema_name::SchemaName,
    },
    model::{object::to_json, operation::Target},
    store::{
        feed::{Changed, Cursor},
        topics::Topic,
    },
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
    responses(Reply<Page<FeedItem<'static>>>, MayFail<410>),
)]
async fn list_changes(
    State(app): State<Arc<App>>,
    caller: Caller,
    CheckedQuery(start): CheckedQuery<CursorQuery>,
    CheckedQuery(page_size): CheckedQuery<PageSizeQuery>,
    poll: LongPoll,
) -> Result<Response, Problem> {
    let size = page_size.size()?;
    let (store, limits) = (&app.store, &app.limits);
    let mut subscription = store.subscribe_to(topics_of(&caller));
    let mut cursor = match start.cursor()? {
        Some(cursor) => cursor,
        None => {
            let _turn = limits.turn(&poll.share, Work::Other).await?;
            store.cursor().await?
        }
    };

    loop {
        if !store.is_at_end(cursor) {
            let turn = limits.turns.take(&poll.share, Work::Other);
            let batch = store.changes(cursor, size, caller.visible(), turn).await?;
            let batch = batch.ok_or_else(cursor_expired)?;
            cursor = batch.cursor;
            if !batch.changes.is_empty() {
                limits.check_room(&poll.share)?;
                return page(&batch.changes, cursor);
            }
            if batch.is_cut_short {
                continue;
            }
        }

        if !poll.wait_for_news(&mut subscription).await {
            return page(&[], cursor);
        }
    }
}

fn topics_of(caller: &Caller) -> Vec<Topic> {
    match caller.visible() {
        Some(namespaces) => namespaces.into_iter().map(Topic::Namespace).collect(),
        None => vec![Topic::Everything],
    }
}

fn page(changes: &[Changed], cursor: Cursor) -> Result<Response, Problem> {
    verbatim(&Page {
        items: changes.iter().map(FeedItem).collect(),
        next_page_token: None,
        cursor: Some(cursor.to_string()),
    })
}

fn cursor_expired() -> Problem {
    Problem::new(
        ProblemCode::CursorExpired,
        "the feed no longer reaches back to this cursor; list again, and follow from there",
    )
}

/// One change, as the feed shows it.
pub struct FeedItem<'a>(&'a Changed);

impl SchemaName for FeedItem<'_> {
    fn name_in_document() -> String {
        "Change".into()
    }
}

impl Serialize for FeedItem<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut item = serializer.serialize_map(None)?;
        match self.0 {
            Changed::Resource(key, row) => {
                item.serialize_entry("type", if row.is_some() { "Changed" } else { "Deleted" })?;
                item.serialize_entry("target", &to_json(&Target::from(key)))?;
                if let Some(row) = row {
                    item.serialize_entry(&key.kind.field_name(), &RowView::of(row))?;
                }
            }
            Changed::Operation(operation) => {
                item.serialize_entry("type", "Operation")?;
                item.serialize_entry("target", &to_json(&operation.target))?;
                item.serialize_entry("operation", &to_json(operation))?;
            }
            Changed::Event(event) => {
                item.serialize_entry("type", "Event")?;
                item.serialize_entry("target", &to_json(&event.target))?;
                item.serialize_entry("event", &to_json(event))?;
            }
        }
        item.end()
    }
}
