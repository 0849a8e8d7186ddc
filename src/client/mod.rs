//! The commands that call the REST API: `login`, `get`, `apply`, `restore` and the rest.
//!
//! They need no database and no Kubernetes. Each is a module of `commands`, and uses `api` to call
//! the server, `change` to ask and to wait, and `terminal` for all that it prints.

mod api;
mod backups;
mod change;
mod command;
mod commands;
pub mod connection_flags;
mod error;
mod files;
mod format;
mod http;
mod loss;
mod manifests;
mod names;
mod progress;
mod resource;
mod session;
mod sign_in;
mod terminal;

pub use self::{
    command::ClientCommand,
    sign_in::destination::{Asked, is_like_a_token},
};
use self::{error::Error, terminal::say};

/// Runs a command, prints why if it does not succeed, and gives the exit status.
pub fn run(command: ClientCommand, asked: &Asked) -> i32 {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    let outcome = runtime.map_err(Error::failed).and_then(|runtime| {
        let outcome = runtime.block_on(command.run(asked));
        // A name lookup that hangs must not outlast the timeout.
        runtime.shutdown_background();
        outcome
    });

    let Err(error) = outcome else {
        return 0;
    };
    for line in &error.lines {
        say(format!("tapestry: {line}"));
    }
    error.exit as i32
}
