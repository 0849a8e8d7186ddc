//! The builds of Tapestry that a test can run.

use std::process::Command;

use super::environment::variable;

/// A binary, and the image of the same binary that its Jobs run.
#[derive(Clone)]
pub struct Program {
    binary: String,
    agent_image: String,
}

impl Program {
    /// The build under test.
    pub fn current() -> Self {
        Self {
            binary: variable("TAPESTRY_BIN"),
            agent_image: variable("TAPESTRY_AGENT_IMAGE"),
        }
    }

    /// The last release. Only `make test-full` and `make bench` build it.
    pub fn released() -> Self {
        Self {
            binary: variable("TAPESTRY_RELEASED_BIN"),
            agent_image: variable("TAPESTRY_RELEASED_AGENT_IMAGE"),
        }
    }

    pub(super) fn command(&self) -> Command {
        let mut command = Command::new(&self.binary);
        command.env("TAPESTRY_AGENT_IMAGE", &self.agent_image);
        command
    }
}
