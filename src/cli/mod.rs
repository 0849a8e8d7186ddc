//! The command line. An error here is only ever printed, so this module alone uses anyhow.

mod arguments;
mod auth;
mod database;
mod listen;
mod parse;
mod peer;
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
    k8s,
    model::{crd, policy::Policy},
};

pub fn run() -> anyhow::Result<()> {
    // This fails only if a provider is installed already.
    k8s::client_key::provider().install_default().ok();

    match arguments::parse_or_exit() {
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
    }
}

/// A reader that stops early, such as `head`, is no error.
fn print(output: &str) -> anyhow::Result<()> {
    match writeln!(std::io::stdout(), "{}", output.trim_end()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
