//! `apply` and `diff`. Nothing is written until the server has checked every manifest.

mod check;
mod plan;

use std::path::PathBuf;

use http::Method;
use serde_json::Value;
use similar::TextDiff;

use self::plan::{Check, Step};
use crate::{
    client::{
        api::{Api, Request},
        change::{Change, ChangeOptions, DryRun},
        error::{Error, Exit, Result},
        format::Syntax,
        manifests, names,
        resource::read,
        session::Session,
        terminal::{one_line, print, say},
    },
    model::{
        change::in_words,
        condition::ConditionType,
        kind::{Key, Kind},
        operation::{Operation, OperationState, Verb},
    },
};

const DEFERRED: &str =
    "the server can check it in full only once the manifests before it are applied";

#[derive(clap::Args)]
pub struct Files {
    /// A file, a folder, or - for standard input. It can be repeated
    #[arg(short = 'f', long = "filename", value_name = "PATH", required = true, num_args = 1..)]
    paths: Vec<PathBuf>,
    /// Read the folders in a folder too
    #[arg(short = 'R', long)]
    recursive: bool,
}

#[derive(clap::Args)]
pub struct Apply {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    dry_run: DryRun,
    #[command(flatten)]
    options: ChangeOptions,
}

impl Apply {
    pub async fn run(self, session: &Session) -> Result {
        let manifests = manifests::read(session, &self.files.paths, self.files.recursive)?;
        let change = Change::begin(session, &self.options);
        let steps = check::check_all(&session.api, manifests).await?;
        let losses: Vec<_> = steps.iter().filter_map(Step::loss).collect();
        if self.dry_run.is_set() {
            losses.iter().for_each(say);
            return steps
                .iter()
                .try_for_each(|step| report_dry_run(&change, step));
        }

        change.confirm(&losses)?;
        let mut operations = Vec::new();
        let mut unchanged = Vec::new();
        for (done, step) in steps.iter().enumerate() {
            let stopped = |error: Error| {
                let count = steps.len();
                error
                    .at(&step.manifest.place)
                    .and(format!("stopped there, after {done} of {count} manifests"))
            };
            match write(&change, step).await.map_err(stopped)? {
                Some(operation) => operations.push(operation),
                None => unchanged.push(&step.manifest.key),
            }
        }

        if self.options.waits() {
            for key in unchanged {
                operations.extend(unfinished_work(&session.api, key).await?);
            }
        }
        change.finish(operations).await
    }
}

/// `None` if the resource was as its manifest says.
async fn write(change: &Change<'_>, step: &Step) -> Result<Option<Operation>> {
    let key = &step.manifest.key;
    let reply = change.session.api.send(&request(step)).await?;
    if reply.body.is_null() {
        change.report(key, "unchanged")?;
        return Ok(None);
    }

    let operation: Operation = read(&reply.body)?;
    if operation.verb == Verb::Create {
        change.report(key, "created")?;
    } else {
        change.report(key, "configured")?;
        let changes = in_words(operation.changes.as_deref().unwrap_or_default());
        say(format!("{}: {changes}", names::label(key)));
    }
    Ok(Some(operation))
}

/// What was checked and agreed to holds only for the resource as it was read, or for its absence.
/// A Secret has no POST.
fn request(step: &Step) -> Request {
    let key = &step.manifest.key;
    let put = Request::resource(key).method(Method::PUT);
    let request = match &step.current {
        Some(current) => put
            .with("onlyIfChanged", true)
            .if_match(current.etag.clone()),
        None if key.kind == Kind::Secret => put.if_absent(),
        None => Request::collection(key.kind, Some(&key.namespace)).method(Method::POST),
    };
    request.body(step.body.clone())
}

/// A second run after a timeout or a failure finds the spec unchanged, and must not take that for
/// success. This gives the operations that are still open, and fails if the work has.
async fn unfinished_work(api: &Api, key: &Key) -> Result<Vec<Operation>> {
    let mut writes = api.recent_operations(key).await?;
    writes.retain(|operation| operation.verb == Verb::Create || operation.verb == Verb::Update);
    let has_failed = writes
        .first()
        .is_some_and(|last| last.state == OperationState::Failed);
    writes.retain(|operation| !operation.state.is_final());
    if !writes.is_empty() {
        return Ok(writes);
    }

    let status = api.get(key).await?.common_status();
    let stalled = status
        .condition(ConditionType::Stalled)
        .filter(|stalled| stalled.is_true());
    let unready = status
        .condition(ConditionType::Ready)
        .filter(|ready| !ready.is_true());
    match stalled.or(unready.filter(|_| has_failed)) {
        Some(cause) => Err(Error::failed(&cause.message).at(names::label(key))),
        None => Ok(Vec::new()),
    }
}

fn report_dry_run(change: &Change, step: &Step) -> Result {
    let outcome = match step.current {
        None => "created",
        Some(_) if step.differs() => "configured",
        Some(_) if step.has_credentials() => "unchanged, unless its credentials differ",
        Some(_) => "unchanged",
    };
    change.report(&step.manifest.key, &format!("{outcome} (dry run)"))?;
    say_what_is_unknown(step);
    if let Some(syntax) = change.options.syntax() {
        print(syntax.in_stream(&step.after()))?;
    }
    Ok(())
}

fn say_what_is_unknown(step: &Step) {
    let place = &step.manifest.place;
    if matches!(step.check, Check::Deferred) {
        say(format!("{place}: {DEFERRED}"));
    }
    if step.current.is_some() && step.has_credentials() {
        say(format!(
            "{place}: its credentials are compared only by a real apply"
        ));
    }
}

#[derive(clap::Args)]
pub struct Diff {
    #[command(flatten)]
    files: Files,
}

impl Diff {
    pub async fn run(self, session: &Session) -> Result {
        let manifests = manifests::read(session, &self.files.paths, self.files.recursive)?;
        let steps = check::check_all(&session.api, manifests).await?;
        for step in &steps {
            say_what_is_unknown(step);
            if step.differs() {
                print(unified_diff(step))?;
            }
        }
        if steps.iter().any(Step::differs) {
            return Err(Error::silent(Exit::Differs));
        }
        Ok(())
    }
}

fn unified_diff(step: &Step) -> String {
    let yaml = |resource: Value| Syntax::Yaml.document(&resource);
    let before = step.before().map(yaml).unwrap_or_default();
    let after = yaml(step.after());
    let stored = one_line(format!("stored {}", step.manifest.key));
    let diff = TextDiff::from_lines(&before, &after);
    diff.unified_diff()
        .header(&stored, &one_line(&step.manifest.place))
        .to_string()
}
