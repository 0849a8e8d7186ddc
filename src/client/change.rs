//! What all commands that change something share: asking first, saying what was accepted, and
//! waiting for its operation.

use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use tokio::time::Instant;

use super::{
    api::{
        Request,
        patience::{Outlasts, Patience, pace},
    },
    error::{Error, Exit, Result},
    format::{self, Syntax},
    names::{self, label_of_target},
    progress::ProgressView,
    session::Session,
    terminal::{self, one_line, print, say},
};
use crate::model::{
    kind::{Key, Kind},
    object::to_json,
    operation::{Operation, OperationState, Verb},
    units::parse_duration,
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(3600);
const LONGEST_TIMEOUT: Duration = Duration::from_secs(365 * 86_400);
/// The server answers early only when an operation ends, so progress is seen this often.
const POLL: Duration = Duration::from_secs(1);
const FOLLOWED_AT_ONCE: usize = 16;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Changes")]
pub struct ChangeOptions {
    /// Wait until the work has ended, for at most an hour, and show its progress
    #[arg(long)]
    pub wait: bool,
    /// Wait for at most this long, such as 10m
    #[arg(long, value_name = "DURATION", value_parser = parse_timeout)]
    pub timeout: Option<Duration>,
    /// Do not ask before destroying data
    #[arg(short, long)]
    pub yes: bool,
    /// Print the resource's name, or the operation
    #[arg(short, long, value_name = "FORMAT")]
    pub output: Option<ChangeOutput>,
}

#[derive(clap::Args)]
pub struct DryRun {
    /// Have the server check it, and change nothing
    // kubectl's `--dry-run=server` is taken too.
    #[arg(long, value_name = "server", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "server", value_parser = ["server"], hide_possible_values = true)]
    dry_run: Option<String>,
}

impl DryRun {
    pub fn is_set(&self) -> bool {
        self.dry_run.is_some()
    }
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum ChangeOutput {
    Name,
    Json,
    Yaml,
}

pub fn parse_timeout(text: &str) -> Result<Duration, &'static str> {
    let signed = parse_duration(text).ok();
    let timeout = signed.and_then(|signed| Duration::try_from(signed).ok());
    timeout
        .filter(|timeout| !timeout.is_zero() && *timeout <= LONGEST_TIMEOUT)
        .ok_or("it must be a duration with its unit, such as 90s or 10m, of at most 365d")
}

impl ChangeOptions {
    pub fn waits(&self) -> bool {
        self.wait || self.timeout.is_some()
    }

    pub fn syntax(&self) -> Option<Syntax> {
        match self.output? {
            ChangeOutput::Name => None,
            ChangeOutput::Json => Some(Syntax::Json),
            ChangeOutput::Yaml => Some(Syntax::Yaml),
        }
    }
}

pub struct Change<'a> {
    pub session: &'a Session,
    pub options: &'a ChangeOptions,
}

impl<'a> Change<'a> {
    /// The timeout counts from here.
    pub fn begin(session: &'a Session, options: &'a ChangeOptions) -> Self {
        let change = Self { session, options };
        change.start_clock();
        change
    }

    fn start_clock(&self) {
        let (outlasts, timeout) = match self.options.timeout {
            Some(timeout) => (Outlasts::Any, timeout),
            None if self.options.wait => (Outlasts::AnyLater, DEFAULT_TIMEOUT),
            None => (Outlasts::Short, DEFAULT_TIMEOUT),
        };
        let deadline = Some(Instant::now() + timeout);
        self.session
            .api
            .patience
            .set(Patience { deadline, outlasts });
    }

    /// Says what will be lost, if anything, and fails unless the person agrees.
    pub fn confirm(&self, losses: &[String]) -> Result {
        losses.iter().for_each(say);
        if losses.is_empty() || self.options.yes {
            return Ok(());
        }
        terminal::confirm(&format!("Go on, at {}?", self.session.api.url))?;
        // The time that a person takes to think does not count.
        self.start_clock();
        Ok(())
    }

    /// Prints a result such as `etcdcluster/orders created`.
    pub fn report(&self, key: &Key, outcome: &str) -> Result {
        let label = names::label(key);
        match self.options.output {
            None => _ = print(one_line(format!("{label} {outcome}")))?,
            Some(ChangeOutput::Name) => _ = print(one_line(label))?,
            Some(_) => say(format!("{label} {outcome}")),
        }
        Ok(())
    }

    /// The whole of a command that makes one request.
    pub async fn make(&self, key: &Key, request: Request, outcome: &str) -> Result {
        let operation = self.session.api.fetch(&request).await?;
        self.report(key, outcome)?;
        self.finish(vec![operation]).await
    }

    /// The same, but the server only checks the request.
    pub async fn rehearse(&self, key: &Key, request: Request, outcome: &str) -> Result {
        let reply = self.session.api.send(&request.validate_only()).await?;
        self.report(key, &format!("{outcome} (dry run)"))?;
        if let Some(syntax) = self.options.syntax() {
            print(syntax.document(&reply.body))?;
        }
        Ok(())
    }

    /// Waits for the operations if that was asked for.
    pub async fn finish(&self, operations: Vec<Operation>) -> Result {
        if self.options.waits() {
            return self.wait_for(operations).await;
        }
        for operation in &operations {
            self.print_operation(operation)?;
        }
        if !operations.is_empty() {
            say(format!("To follow it: {}", self.wait_command(&operations)));
        }
        Ok(())
    }

    /// Ends at the first that does not succeed, since the others may be waiting for it.
    pub async fn wait_for(&self, operations: Vec<Operation>) -> Result {
        let advice = self.wait_command(&operations);
        let followed = stream::iter(operations).map(Ok).try_for_each_concurrent(
            FOLLOWED_AT_ONCE,
            async |operation| {
                let ended = self.follow(operation).await?;
                self.print_operation(&ended)?;
                self.judge(&ended)
            },
        );
        followed.await.map_err(|error| match error.exit {
            Exit::Failed => error,
            _ => error.and(format!("the work goes on; to follow it: {advice}")),
        })
    }

    /// Shows the operation's progress, and returns it once it has ended.
    pub async fn follow(&self, operation: Operation) -> Result<Operation> {
        let mut view = ProgressView::new(&operation);
        self.poll(operation, |operation| view.show(operation)).await
    }

    pub async fn follow_quietly(&self, operation: Operation) -> Result<Operation> {
        self.poll(operation, |_| {}).await
    }

    async fn poll(
        &self,
        mut operation: Operation,
        mut show: impl FnMut(&Operation),
    ) -> Result<Operation> {
        let request = Request::at(&["operations", &operation.id.to_string()]).held_for(POLL);
        let mut pace = pace();
        while !operation.state.is_final() {
            show(&operation);
            pace.tick().await;
            operation = match self.session.api.fetch(&request).await {
                Ok(operation) => operation,
                Err(error) => return Err(lost_sight_of(&operation, error)),
            };
        }
        Ok(operation)
    }

    /// Fails unless an operation that has ended has succeeded.
    pub fn judge(&self, operation: &Operation) -> Result {
        let label = label_of_target(&operation.target);
        let (verb, message) = (work_of(operation), &operation.message);
        match operation.state {
            OperationState::Succeeded => {
                let ended_at = operation.finished_at.unwrap_or(operation.updated_at);
                let took = format::span(ended_at.duration_since(operation.created_at));
                say(format!("{label}: {verb} succeeded after {took}: {message}"));
                Ok(())
            }
            OperationState::Superseded => {
                let error = Error::failed(format!("{label}: {verb} was superseded: {message}"));
                let program = self.session.program();
                Err(match operation.superseded_by {
                    Some(id) => {
                        error.and(format!("to follow the later request: {program} wait {id}"))
                    }
                    None => error,
                })
            }
            _ => Err(Error::failed(format!("{label}: {verb} failed: {message}"))),
        }
    }

    fn print_operation(&self, operation: &Operation) -> Result {
        if let Some(syntax) = self.options.syntax() {
            print(syntax.in_stream(&to_json(operation)))?;
        }
        Ok(())
    }

    fn wait_command(&self, operations: &[Operation]) -> String {
        let ids: Vec<_> = operations.iter().map(|one| one.id.to_string()).collect();
        format!("{} wait {}", self.session.program(), ids.join(" "))
    }
}

/// What people call the work: creating an EtcdRestore is a restore.
fn work_of(operation: &Operation) -> &str {
    match Kind::named(&operation.target.kind) {
        Some(Kind::EtcdRestore) if operation.verb == Verb::Create => "restore",
        _ => operation.verb.as_str(),
    }
}

/// The request was accepted, so a refusal to say more, such as for a token that has ended, must not
/// read as a refusal of the request.
fn lost_sight_of(operation: &Operation, mut error: Error) -> Error {
    if error.exit != Exit::TimedOut {
        error.exit = Exit::NoAnswer;
    }
    let label = label_of_target(&operation.target);
    error
        .at(&label)
        .and(format!("{label}: last seen: {}", operation.message))
}
