//! Prints resources. A table has the columns of `kubectl get`, which the CRDs define.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{
    client::{
        error::Result,
        format::{self, Columns, Syntax},
        names,
        resource::Resource,
        terminal::{Reader, one_line, print},
    },
    model::{condition::ConditionType, crd, kind::Kind},
};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Output {
    Wide,
    Json,
    Yaml,
    Name,
}

impl Output {
    pub fn syntax(self) -> Option<Syntax> {
        match self {
            Self::Json => Some(Syntax::Json),
            Self::Yaml => Some(Syntax::Yaml),
            Self::Wide | Self::Name => None,
        }
    }
}

pub struct Printer {
    output: Option<Output>,
    shows_namespaces: bool,
    has_no_headers: bool,
    /// Whether a name is shown with its kind.
    pub names_kinds: bool,
    /// The table of each kind that has been printed.
    tables: BTreeMap<Kind, Columns>,
}

impl Printer {
    pub fn new(output: Option<Output>, shows_namespaces: bool, has_no_headers: bool) -> Self {
        Self {
            output,
            shows_namespaces,
            has_no_headers,
            names_kinds: false,
            tables: BTreeMap::new(),
        }
    }

    /// As in kubectl, the one resource that was asked for by name is not put in a list.
    pub fn print_all(&mut self, resources: &[Resource], is_one_name: bool) -> Result<Reader> {
        let Some(syntax) = self.output.and_then(Output::syntax) else {
            return self.print_more(resources);
        };
        match resources {
            [only] if is_one_name => print(syntax.document(&only.json)),
            [] if is_one_name => Ok(Reader::Present),
            _ => {
                let items: Vec<_> = resources.iter().map(|resource| &resource.json).collect();
                let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
                print(syntax.document(&list))
            }
        }
    }

    /// Prints resources so that more can follow.
    pub fn print_more(&mut self, resources: &[Resource]) -> Result<Reader> {
        let mut parts = Vec::new();
        match self.output {
            None | Some(Output::Wide) => {
                for of_kind in resources.chunk_by(|one, next| one.key.kind == next.key.kind) {
                    parts.push(self.table(of_kind));
                }
            }
            Some(output) => parts.extend(resources.iter().map(|resource| match output.syntax() {
                Some(syntax) => syntax.in_stream(&resource.json).trim_end().into(),
                None => one_line(names::label(&resource.key)),
            })),
        }
        if parts.is_empty() {
            return Ok(Reader::Present);
        }
        print(parts.join("\n"))
    }

    /// Whether the two would be printed alike, at any one moment.
    pub fn shows_alike(&self, one: &Resource, other: &Resource) -> bool {
        let now = Timestamp::now();
        match self.output {
            Some(Output::Json | Output::Yaml) => one.json == other.json,
            _ => self.cells(one, now) == self.cells(other, now),
        }
    }

    /// The resources are of one kind.
    fn table(&mut self, resources: &[Resource]) -> String {
        let Some(first) = resources.first() else {
            return String::new();
        };
        let (kind, now) = (first.key.kind, Timestamp::now());
        let has_header = !self.has_no_headers && !self.tables.contains_key(&kind);
        let gap = if has_header && !self.tables.is_empty() {
            "\n"
        } else {
            ""
        };

        let mut rows: Vec<Vec<String>> = Vec::new();
        if has_header {
            let cells = self.cells(first, now).into_iter();
            rows.push(cells.map(|(header, _)| header.to_uppercase()).collect());
        }
        for resource in resources {
            rows.push(
                self.cells(resource, now)
                    .into_iter()
                    .map(|(_, cell)| cell)
                    .collect(),
            );
        }
        format!(
            "{gap}{}",
            self.tables.entry(kind).or_default().lay_out(&rows)
        )
    }

    /// Each cell, with its column's name.
    fn cells(&self, resource: &Resource, now: Timestamp) -> Vec<(String, String)> {
        let Resource { key, json, .. } = resource;
        let mut cells = Vec::new();
        let mut add = |header: &str, cell: String| cells.push((header.to_owned(), cell));

        if self.shows_namespaces && key.kind.is_namespaced() {
            add("Namespace", key.namespace.clone());
        }
        add(
            "Name",
            if self.names_kinds {
                names::label(key)
            } else {
                key.name.clone()
            },
        );
        for column in crd::columns(key.kind) {
            if column.name == "Phase" {
                add("Phase", phase(resource));
            } else if column.priority.is_none() {
                let value = json.pointer(&column.json_path.replace('.', "/"));
                let cell = if column.type_ == "date" {
                    age(value, now)
                } else {
                    format::cell(value)
                };
                add(&column.name, cell);
            }
        }
        if key.kind == Kind::Secret {
            add("Keys", format::cell(json.get("keys")));
        }

        if self.output == Some(Output::Wide) {
            let status = resource.common_status();
            let ready = status.condition(ConditionType::Ready);
            add("Origin", format::cell(json.pointer("/metadata/origin")));
            add(
                "Message",
                ready.map_or(format::NONE.into(), |ready| ready.message.clone()),
            );
        }
        cells
    }
}

fn phase(resource: &Resource) -> String {
    if resource.json["deleted"] == true {
        return "Deleted".into();
    }
    if resource.is_being_deleted() {
        return "Deleting".into();
    }
    format::cell(resource.json.pointer("/status/phase"))
}

fn age(value: Option<&Value>, now: Timestamp) -> String {
    let time = value.and_then(|value| value.as_str()?.parse().ok());
    time.map_or(format::NONE.into(), |time| {
        format::span(now.duration_since(time))
    })
}
