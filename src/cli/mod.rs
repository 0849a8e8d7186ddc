//! The command line. An error here is only ever printed, so this module alone uses anyhow.

mod arguments;
mod auth;
mod database;
mod examples;
mod listen;
mod parse;
mod peer;
mod reference;
mod role_map;
mod serve;
mod settings;
mod workers;

use std::io::{ErrorKind, Write};

use anyhow::Context;
use tokio::runtime::Runtime;

use self::arguments::CliCommand;
use crate::{
    agent,
    api::openapi,
    client, k8s,
    model::{crd, policy::Policy},
};

/// Runs the program. A client command that does not succeed says why itself, and ends the process
/// with its own exit status.
pub fn run() -> anyhow::Result<()> {
    // This fails only if a provider is installed already.
    k8s::client_key::provider().install_default().ok();

    let (command, asked) = arguments::parse_or_exit();
    match command {
        CliCommand::Client(command) => match client::run(command, &asked) {
            0 => Ok(()),
            status => std::process::exit(status),
        },
        CliCommand::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut arguments::program(), "tapestry", &mut script);
            print(&String::from_utf8(script)?)
        }
        CliCommand::Serve(settings) => Runtime::new()?.block_on(serve::run(*settings)),
        CliCommand::Agent(command) => {
            agent::run(command)?;
            Ok(())
        }
        CliCommand::Archive(command) => print(&agent::archive::run(command)?),
        CliCommand::Token {
            roles,
            ttl,
            subject,
            signing,
        } => {
            let signer = auth::signer(&signing)?.context("TAPESTRY_JWT_SECRET is not set")?;
            print(&signer.token(&subject, &roles, ttl)?)
        }
        CliCommand::Crds {
            default_etcd_version,
        } => {
            let policy = Policy {
                default_version: default_etcd_version.to_string(),
                ..Policy::default()
            };
            print(&crd::manifest(&policy)?)
        }
        CliCommand::Openapi => print(&format!("{:#}", openapi::document())),
        CliCommand::Reference { folder } => {
            reference::write(arguments::program(), &folder).context("cannot write the reference")
        }
    }
}

/// A reader that stops early, such as `head`, is no error.
fn print(output: &str) -> anyhow::Result<()> {
    match writeln!(std::io::stdout(), "{}", output.trim_end()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
