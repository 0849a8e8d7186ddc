//! `get`: lists and reads resources, and what else the API lists.

mod listings;
mod printer;
mod selection;
mod watch;

use clap::builder::{PossibleValue, TypedValueParser};

use self::{
    listings::Listing,
    printer::{Output, Printer},
    selection::Selection,
};
use crate::{
    client::{
        error::{Error, Result},
        names,
        session::Session,
        terminal::say,
    },
    model::{kind::Kind, selector},
};

#[derive(clap::Args)]
pub struct Get {
    /// KIND, KIND,KIND, KIND NAME…, or KIND/NAME…
    ///
    /// The kinds are clusters (etcd), backups, restores, users, secrets, bindings (cb), stores and
    /// policies, or kubectl's names for them. `all` is those of a namespace. There are also
    /// namespaces, usage, operations, events, audit, `nodes BINDING`, `pods BINDING`,
    /// `objects STORE` and `windows STORE`.
    #[arg(required = true, value_name = "KIND", value_parser = KindWord { offers_listings: true }, hide_possible_values = true)]
    words: Vec<String>,
    /// List those of every namespace that you may see
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// List only those with these labels, such as team=shop,tier!=test
    #[arg(short = 'l', long)]
    selector: Option<String>,
    /// Print this in place of the table
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Output>,
    /// Leave out the table's first line
    #[arg(long)]
    no_headers: bool,
    /// Go on, and print each change
    #[arg(short, long)]
    watch: bool,
}

/// Takes any word, and offers the kinds to the shell's completion.
#[derive(Clone)]
pub struct KindWord {
    pub offers_listings: bool,
}

impl TypedValueParser for KindWord {
    type Value = String;

    fn parse_ref(
        &self,
        command: &clap::Command,
        argument: Option<&clap::Arg>,
        value: &std::ffi::OsStr,
    ) -> Result<String, clap::Error> {
        clap::builder::StringValueParser::new().parse_ref(command, argument, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        let mut words: Vec<_> = Kind::ALL.into_iter().flat_map(names::words_for).collect();
        if self.offers_listings {
            words.extend(Listing::words().map(String::from));
        }
        Some(Box::new(words.into_iter().map(PossibleValue::new)))
    }
}

impl Get {
    pub async fn run(self, session: &Session) -> Result {
        let namespace = (!self.all_namespaces).then_some(session.namespace.as_str());
        if let [word, rest @ ..] = self.words.as_slice()
            && let Some(listing) = Listing::named(word)
        {
            if self.watch || self.selector.is_some() {
                return Err(Error::refused(format!("--watch and -l are not for {word}")));
            }
            return listing
                .print(session, namespace, rest, self.output, self.no_headers)
                .await;
        }

        let selection = self.selection(session)?;
        let mut printer = Printer::new(self.output, self.all_namespaces, self.no_headers);
        printer.names_kinds = selection.kinds.len() > 1;
        if self.watch {
            return watch::run(&session.api, &selection, printer).await;
        }

        let resources = selection.read(&session.api).await?;
        if resources.is_empty() && selection.keys.is_empty() {
            match namespace.filter(|_| selection.kinds.iter().any(|kind| kind.is_namespaced())) {
                Some(namespace) => say(format!("There are none in the namespace {namespace}")),
                None => say("There are none"),
            }
        }
        printer.print_all(&resources, selection.keys.len() == 1)?;
        selection.check_found(&resources)
    }

    fn selection(&self, session: &Session) -> Result<Selection> {
        let mut keys = Vec::new();
        let mut kinds = Vec::new();
        match self.words.as_slice() {
            [word] if word == "all" => {
                kinds.extend(Kind::ALL.into_iter().filter(|kind| kind.is_namespaced()));
            }
            [word] if !word.contains('/') => {
                kinds = word.split(',').map(names::kind).collect::<Result<_>>()?;
            }
            words => {
                keys = names::keys(words, &session.namespace)?;
                kinds.extend(keys.iter().map(|key| key.kind));
            }
        }
        kinds.sort();
        kinds.dedup();
        if !keys.is_empty() && (self.all_namespaces || self.selector.is_some()) {
            return Err(Error::refused(
                "-A and -l are for lists, so give no name with them",
            ));
        }

        let text = self.selector.as_deref().unwrap_or_default();
        Ok(Selection {
            kinds,
            keys,
            namespace: (!self.all_namespaces).then(|| session.namespace.clone()),
            terms: selector::parse(text).map_err(|error| Error::refused(error).at("-l"))?,
            selector: self.selector.clone(),
        })
    }
}
