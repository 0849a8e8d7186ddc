//! `get --watch`: follows the change feed until it is stopped, or nobody reads it any more.

use std::{collections::BTreeMap, time::Duration};

use serde_json::Value;

use super::{printer::Printer, selection::Selection};
use crate::{
    client::{
        api::{
            Api, Request,
            patience::{Outlasts, Patience, pace},
        },
        error::Result,
        resource::{Resource, read},
        terminal::Reader,
    },
    model::{
        kind::{Key, Kind},
        operation::Target,
        problem_code::ProblemCode,
        replies::Page,
    },
};

const POLL: Duration = Duration::from_secs(25);

/// A resource as it is now, or `None` if it is gone.
type Sighting = (Key, Option<Resource>);

pub async fn run(api: &Api, selection: &Selection, mut printer: Printer) -> Result {
    api.patience.set(Patience {
        deadline: None,
        outlasts: Outlasts::AnyLater,
    });
    let (mut cursor, first) = start(api, selection).await?;
    selection.check_found(&first)?;

    let mut shown = BTreeMap::new();
    let mut sightings: Vec<_> = first.into_iter().map(sighting_of).collect();
    let mut pace = pace();
    loop {
        let news = take_in(&mut shown, sightings, selection, &printer);
        if printer.print_more(&news)? == Reader::Gone {
            return Ok(());
        }

        pace.tick().await;
        let request = Request::at(&["changes"]).with_any("cursor", cursor.as_ref());
        match api.fetch::<Page<Value>>(&request.held_for(POLL)).await {
            Ok(page) => {
                cursor = page.cursor;
                sightings = page.items.into_iter().filter_map(sighting_in).collect();
            }
            Err(error) if error.has_code(ProblemCode::CursorExpired) => {
                let (new_cursor, resources) = start(api, selection).await?;
                cursor = new_cursor;
                let gone = shown.keys().map(|key| (key.clone(), None));
                let mut all: BTreeMap<_, _> = gone.collect();
                all.extend(resources.into_iter().map(sighting_of));
                sightings = all.into_iter().collect();
            }
            Err(error) => return Err(error),
        }
    }
}

/// The cursor is taken first, so that no change falls between the two.
async fn start(api: &Api, selection: &Selection) -> Result<(Option<String>, Vec<Resource>)> {
    let feed: Page<Value> = api.fetch(&Request::at(&["changes"])).await?;
    Ok((feed.cursor, selection.read(api).await?))
}

fn sighting_of(resource: Resource) -> Sighting {
    (resource.key.clone(), Some(resource))
}

/// `None` for an item of the feed that is not about a resource's state.
fn sighting_in(mut item: Value) -> Option<Sighting> {
    let target: Target = read(&item["target"]).ok()?;
    let kind = Kind::named(&target.kind)?;
    let key = kind.key(&target.namespace.unwrap_or_default(), &target.name);
    match item["type"].as_str()? {
        "Deleted" => Some((key, None)),
        "Changed" => {
            let json = item.get_mut(kind.field_name())?.take();
            Some((key, Some(Resource::new(kind, json))))
        }
        _ => None,
    }
}

/// Brings `shown` up to date, and gives what is worth printing.
fn take_in(
    shown: &mut BTreeMap<Key, Resource>,
    sightings: Vec<Sighting>,
    selection: &Selection,
    printer: &Printer,
) -> Vec<Resource> {
    let mut news = Vec::new();
    for (key, current) in sightings {
        match (shown.remove(&key), current) {
            (last, Some(current)) if selection.includes(&current) => {
                if !last.is_some_and(|last| printer.shows_alike(&last, &current)) {
                    news.push(current.clone());
                }
                shown.insert(key, current);
            }
            (Some(mut last), None) => {
                if let Some(fields) = last.json.as_object_mut() {
                    fields.insert("deleted".into(), true.into());
                }
                news.push(last);
            }
            // It is not selected, or no longer.
            _ => {}
        }
    }
    news
}
