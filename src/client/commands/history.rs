//! `history`: who asked for what, and what the controllers did, in one list.

use jiff::Timestamp;
use serde_json::json;

use crate::{
    client::{
        api::{Listed, Request},
        error::{Error, Result},
        format::{self, Syntax},
        names::{self, label_of_target},
        session::Session,
        terminal::{print, say},
    },
    model::{
        kind::Kind,
        object::to_json,
        operation::{Event, Operation, Target},
        units::parse_duration,
    },
};

#[derive(clap::Args)]
pub struct History {
    /// A cluster's NAME, KIND NAME or KIND/NAME. The default is the whole namespace
    #[arg(value_name = "NAME", num_args = 0..=2)]
    words: Vec<String>,
    /// All that you may see, in every namespace and in none
    #[arg(short = 'A', long, conflicts_with = "words")]
    all_namespaces: bool,
    /// Go back only so far: a duration such as 2h, or a time with its zone
    #[arg(long, value_parser = parse_since)]
    since: Option<Timestamp>,
    /// Show only this subject's requests
    #[arg(long)]
    actor: Option<String>,
    /// How many of the newest entries to show
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    limit: u32,
    /// Print the operations and events whole
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Syntax>,
}

fn parse_since(text: &str) -> Result<Timestamp, &'static str> {
    let ago = parse_duration(text).ok();
    let relative = ago.and_then(|ago| Timestamp::now().checked_sub(ago.abs()).ok());
    let since = relative.or(text.parse().ok());
    since.ok_or("it must be a duration such as 2h, or a time such as 2026-12-27T14:02:59Z")
}

enum Entry {
    Operation(Operation),
    Event(Event),
}

impl History {
    pub async fn run(self, session: &Session) -> Result {
        let limit = self.limit as usize;
        let request = self
            .request(session, "operations")?
            .with_any("actor", self.actor.as_ref());
        let operations: Listed<Operation> = session.api.list(request, limit).await?;
        let mut is_cut = operations.is_cut;
        let mut entries: Vec<_> = operations.items.into_iter().map(Entry::Operation).collect();
        if self.actor.is_none() {
            let request = self.request(session, "events")?;
            let events: Listed<Event> = session.api.list(request, limit).await?;
            is_cut |= events.is_cut;
            entries.extend(events.items.into_iter().map(Entry::Event));
        }

        entries.sort_by_key(Entry::time);
        let newest = &entries[entries.len().saturating_sub(limit)..];
        if is_cut || newest.len() < entries.len() {
            say(format!("These are the newest {limit}; --limit shows more"));
        }
        if newest.is_empty() {
            match self.words.as_slice() {
                [name] if !name.contains('/') => say(format!(
                    "There is nothing on record of a cluster {name} in the namespace {}",
                    session.namespace
                )),
                _ => say("There is nothing on record"),
            }
        }
        self.print(newest)
    }

    fn request(&self, session: &Session, list: &str) -> Result<Request> {
        let namespace = &session.namespace;
        let keys = match self.words.as_slice() {
            [name] if !name.contains('/') => vec![Kind::EtcdCluster.key(namespace, name)],
            words => names::keys(words, namespace)?,
        };
        let request = match keys.as_slice() {
            [] if self.all_namespaces => Request::at(&[list]),
            [] => Request::at(&[list]).with("namespace", namespace),
            [key] => Request::history(list, key),
            _ => return Err(Error::refused("name one resource at a time")),
        };
        Ok(request.with_any("since", self.since))
    }

    fn print(&self, entries: &[Entry]) -> Result {
        if let Some(syntax) = self.output {
            let items = entries.iter().map(|entry| match entry {
                Entry::Operation(operation) => json!({"operation": to_json(operation)}),
                Entry::Event(event) => json!({"event": to_json(event)}),
            });
            print(syntax.document(&json!({"items": items.collect::<Vec<_>>()})))?;
        } else if !entries.is_empty() {
            let rows = entries.iter().map(|entry| entry.row(self.all_namespaces));
            let header = ["TIME", "RESOURCE", "ACTOR", "WHAT", "STATE", "MESSAGE"];
            print(format::table(&header, rows))?;
        }
        Ok(())
    }
}

impl Entry {
    fn time(&self) -> Timestamp {
        match self {
            Self::Operation(operation) => operation.created_at,
            Self::Event(event) => event.created_at,
        }
    }

    fn row(&self, shows_namespace: bool) -> Vec<String> {
        let resource = |target: &Target| match &target.namespace {
            Some(namespace) if shows_namespace => {
                format!("{namespace}/{}", label_of_target(target))
            }
            _ => label_of_target(target),
        };
        match self {
            Self::Operation(operation) => vec![
                format::time(self.time()),
                resource(&operation.target),
                operation.actor.clone(),
                operation.verb.to_string(),
                operation.state.name().into(),
                operation.message.clone(),
            ],
            Self::Event(event) => vec![
                format::time(self.time()),
                resource(&event.target),
                format::NONE.into(),
                event.reason.clone(),
                event.r#type.clone(),
                event.message.clone(),
            ],
        }
    }
}
