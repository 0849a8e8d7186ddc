//! Why a command did not succeed, and the exit status that tells a pipeline so.

use std::fmt::Display;

use serde::Deserialize;

use crate::model::{extensible::Extensible, fault::Fault, problem_code::ProblemCode};

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Pipelines act on these numbers, so none may change. 2 is clap's, for wrong arguments.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    /// `diff` found a difference.
    Differs = 1,
    /// The server, this program or the person said no.
    Refused = 3,
    /// The request was accepted, and did not succeed.
    Failed = 4,
    /// The time ran out. What was accepted goes on.
    TimedOut = 5,
    /// The server did not answer, so what became of a request is not known.
    NoAnswer = 6,
}

/// The part of the API's problem that a client acts on.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Refusal {
    pub code: Extensible<ProblemCode>,
    pub detail: String,
    #[serde(default)]
    pub errors: Vec<Fault>,
    #[serde(default)]
    pub request_id: String,
}

#[derive(Debug, thiserror::Error)]
#[error("{}", lines.join("; "))]
pub struct Error {
    pub exit: Exit,
    /// Each is printed as one line, so that no text in it can pass for another.
    pub lines: Vec<String>,
    pub refusal: Option<Box<Refusal>>,
    is_about_the_connection: bool,
}

impl Error {
    pub fn new(exit: Exit, message: impl Display) -> Self {
        Self::silent(exit).and(message)
    }

    pub fn refused(message: impl Display) -> Self {
        Self::new(Exit::Refused, message)
    }

    pub fn failed(message: impl Display) -> Self {
        Self::new(Exit::Failed, message)
    }

    /// An outcome that has been shown already.
    pub fn silent(exit: Exit) -> Self {
        Self {
            exit,
            lines: Vec::new(),
            refusal: None,
            is_about_the_connection: false,
        }
    }

    /// Fails with all of `errors`, if there are any.
    pub fn all(errors: Vec<Self>) -> Result {
        let Some(exit) = errors.first().map(|first| first.exit) else {
            return Ok(());
        };
        let mut joined = Self::silent(exit);
        joined.lines = errors.into_iter().flat_map(|error| error.lines).collect();
        Err(joined)
    }

    /// Says what each line is about, such as a file.
    pub fn at(mut self, place: impl Display) -> Self {
        for line in &mut self.lines {
            *line = format!("{place}: {line}");
        }
        self
    }

    pub fn and(mut self, line: impl Display) -> Self {
        self.lines.push(line.to_string());
        self
    }

    /// False for an error that any other request would get too.
    pub fn is_about_the_request(&self) -> bool {
        self.exit == Exit::Refused && !self.is_about_the_connection
    }

    /// Marks a refusal of the server, its certificate or the token.
    pub fn of_connection(mut self) -> Self {
        self.is_about_the_connection = true;
        self
    }

    pub fn has_code(&self, code: ProblemCode) -> bool {
        let refusal = self.refusal.as_ref();
        refusal.is_some_and(|refusal| refusal.code == code)
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        let mut lines: Vec<_> = refusal.errors.iter().map(Fault::to_string).collect();
        if lines.is_empty() {
            lines.push(refusal.detail.clone());
        }
        Self {
            exit: Exit::Refused,
            lines,
            is_about_the_connection: refusal.code == ProblemCode::Unauthenticated,
            refusal: Some(Box::new(refusal)),
        }
    }
}
