//! What `get` lists besides resources.

use serde_json::{Value, json};

use super::printer::Output;
use crate::client::{
    api::Request,
    error::{Error, Result},
    format::{self, Columns},
    session::Session,
    terminal::{one_line, print, say},
};

/// `history` goes further back.
const NEWEST: usize = 100;

/// Where a list comes from.
enum Source {
    Namespaces,
    Usage,
    /// The newest operations, events or audit entries.
    History(&'static str),
    Binding(&'static str),
    /// The namespace's folder in a BackupStore.
    Store,
}

pub struct Listing {
    plural: &'static str,
    source: Source,
    /// The field of the reply that has the items.
    field: &'static str,
    /// Each column's name, and a pointer into an item. The first names the item.
    columns: &'static [(&'static str, &'static str)],
}

const LISTINGS: &[Listing] = &[
    Listing {
        plural: "namespaces",
        source: Source::Namespaces,
        field: "items",
        columns: &[("NAME", "/name"), ("EDITABLE", "/editable")],
    },
    Listing {
        plural: "usage",
        source: Source::Usage,
        field: "resources",
        columns: &[
            ("NAME", "/name"),
            ("USED", "/used"),
            ("LIMIT", "/limit"),
            ("POLICY", "/policy"),
        ],
    },
    Listing {
        plural: "operations",
        source: Source::History("operations"),
        field: "items",
        columns: &[
            ("ID", "/id"),
            ("ACTOR", "/actor"),
            ("VERB", "/verb"),
            ("KIND", "/target/kind"),
            ("NAMESPACE", "/target/namespace"),
            ("NAME", "/target/name"),
            ("STATE", "/state"),
            ("MESSAGE", "/message"),
        ],
    },
    Listing {
        plural: "events",
        source: Source::History("events"),
        field: "items",
        columns: &[
            ("TIME", "/createdAt"),
            ("TYPE", "/type"),
            ("KIND", "/target/kind"),
            ("NAMESPACE", "/target/namespace"),
            ("NAME", "/target/name"),
            ("REASON", "/reason"),
            ("MESSAGE", "/message"),
        ],
    },
    Listing {
        plural: "audit",
        source: Source::History("audit"),
        field: "items",
        columns: &[
            ("TIME", "/updatedAt"),
            ("ACTOR", "/actor"),
            ("ACTION", "/action"),
            ("NAMESPACE", "/target/namespace"),
            ("NAME", "/target/name"),
            ("OUTCOME", "/outcome"),
            ("COUNT", "/count"),
            ("MESSAGE", "/message"),
        ],
    },
    Listing {
        plural: "nodes",
        source: Source::Binding("nodes"),
        field: "items",
        columns: &[
            ("NAME", "/name"),
            ("PHYSICAL", "/physicalName"),
            ("READY", "/ready"),
            ("VERSION", "/kubeletVersion"),
        ],
    },
    Listing {
        plural: "pods",
        source: Source::Binding("pods"),
        field: "items",
        columns: &[
            ("NAME", "/name"),
            ("NAMESPACE", "/namespace"),
            ("PHASE", "/phase"),
            ("READY", "/ready"),
            ("RESTARTS", "/restarts"),
            ("NODE", "/node"),
            ("REASON", "/reason"),
        ],
    },
    Listing {
        plural: "objects",
        source: Source::Store,
        field: "items",
        columns: &[
            ("OBJECT", "/location/object"),
            ("CLUSTER", "/clusterName"),
            ("TIME", "/createdAt"),
            ("VERSION", "/etcdVersion"),
            ("REVISION", "/etcdRevision"),
            ("BYTES", "/size"),
        ],
    },
    Listing {
        plural: "windows",
        source: Source::Store,
        field: "windows",
        columns: &[
            ("OBJECT", "/location/object"),
            ("CLUSTER", "/clusterName"),
            ("TIMELINE", "/timeline"),
            ("FROM", "/firstTime"),
            ("TO", "/lastTime"),
        ],
    },
];

impl Listing {
    pub fn words() -> impl Iterator<Item = &'static str> {
        LISTINGS.iter().map(|listing| listing.plural)
    }

    pub fn named(word: &str) -> Option<&'static Self> {
        let word = if word == "ns" { "namespaces" } else { word };
        let is_named = |plural: &str| plural == word || plural.strip_suffix('s') == Some(word);
        LISTINGS.iter().find(|listing| is_named(listing.plural))
    }

    /// `namespace` is `None` for all.
    pub async fn print(
        &self,
        session: &Session,
        namespace: Option<&str>,
        names: &[String],
        output: Option<Output>,
        has_no_headers: bool,
    ) -> Result {
        let mut items = self.read(session, self.request(namespace, names)?).await?;
        if self.plural == "objects" {
            // The store lists them by name, and people look for the newest.
            items.sort_by_key(|item| item["createdAt"].as_str().map(String::from));
        }
        if let Some(syntax) = output.and_then(Output::syntax) {
            print(syntax.document(&json!({"items": items})))?;
            return Ok(());
        }
        if items.is_empty() {
            say("There are none");
            return Ok(());
        }

        let mut rows: Vec<Vec<String>> = Vec::new();
        for item in &items {
            let pointers = self.columns.iter().map(|(_, pointer)| pointer);
            rows.push(
                pointers
                    .map(|pointer| format::cell(item.pointer(pointer)))
                    .collect(),
            );
        }
        if output == Some(Output::Name) {
            let names: Vec<_> = rows
                .iter()
                .filter_map(|row| row.first())
                .map(one_line)
                .collect();
            print(names.join("\n"))?;
            return Ok(());
        }
        if !has_no_headers {
            rows.insert(
                0,
                self.columns
                    .iter()
                    .map(|(name, _)| name.to_string())
                    .collect(),
            );
        }
        print(Columns::default().lay_out(&rows))?;
        Ok(())
    }

    fn request(&self, namespace: Option<&str>, names: &[String]) -> Result<Request> {
        let plural = self.plural;
        let usage = |rest| {
            Err(Error::refused(format!(
                "the command is `get {plural}{rest}`"
            )))
        };
        match (&self.source, names, namespace) {
            (Source::Namespaces, [], _) => Ok(Request::at(&["namespaces"])),
            (Source::Usage, [], Some(namespace)) => {
                Ok(Request::at(&["namespaces", namespace, "usage"]))
            }
            (Source::History(list), [], _) => {
                let request = Request::at(&[list]).with("pageSize", NEWEST);
                Ok(request.with_any("namespace", namespace))
            }
            (Source::Binding(list), [binding], _) => {
                Ok(Request::at(&["clusterbindings", binding, list]))
            }
            (Source::Store, [store], Some(namespace)) => Ok(Request::at(&[
                "namespaces",
                namespace,
                "backupstores",
                store,
                "objects",
            ])),
            (Source::Namespaces | Source::History(_), ..) => usage(""),
            (Source::Usage, ..) => usage(" -n NAMESPACE"),
            (Source::Binding(_), ..) => usage(" BINDING"),
            (Source::Store, ..) => usage(" STORE -n NAMESPACE"),
        }
    }

    async fn read(&self, session: &Session, request: Request) -> Result<Vec<Value>> {
        let mut items = Vec::new();
        let mut page_token = None;
        loop {
            let request = request.clone().with_any("pageToken", page_token);
            let page = session.api.send(&request).await?.body;
            items.extend(page[self.field].as_array().cloned().unwrap_or_default());

            page_token = page["nextPageToken"].as_str().map(String::from);
            if page_token.is_none() {
                return Ok(items);
            }
            if matches!(self.source, Source::History(_)) {
                say(format!("These are the newest {NEWEST}"));
                return Ok(items);
            }
        }
    }
}
