//! The command line.

mod serve;
mod settings;
mod workers;

use std::io::{ErrorKind, Write};

use anyhow::Context;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use jiff::SignedDuration;

use crate::{
    agent,
    api::{auth::Role, openapi},
    model::{
        crd,
        policy::{DEFAULT_ETCD_VERSION, Policy},
        units::parse_duration,
        version::Version,
    },
};

/// Attaches Kubernetes clusters, and runs etcd on them.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the API, the workers, or both
    Serve(Box<settings::Settings>),
    /// Print a token for the API
    Token {
        /// admin, viewer, NAMESPACE:editor or NAMESPACE:viewer
        #[arg(long = "role", value_name = "ROLE", required = true, num_args = 1..)]
        roles: Vec<Role>,
        /// How long the token lasts
        #[arg(long, default_value = "1h", value_parser = parse_duration)]
        ttl: SignedDuration,
        /// Who the token's holder is, in the audit trail
        #[arg(long, default_value = "tapestry-cli")]
        subject: String,
        #[command(flatten)]
        signing: settings::Signing,
    },
    /// Print the CustomResourceDefinitions
    Crds {
        /// The version of an etcd cluster that names none
        #[arg(long, env = "TAPESTRY_DEFAULT_ETCD_VERSION", default_value = DEFAULT_ETCD_VERSION, value_parser = settings::version)]
        default_etcd_version: Version,
    },
    /// Print the OpenAPI document
    Openapi,
    /// Move snapshots; this is what Jobs run
    Agent(agent::Command),
}

pub fn run() -> anyhow::Result<()> {
    rustls::crypto::aws_lc_rs::default_provider()
        .install_default()
        .ok();
    let output = match parse().command {
        Command::Serve(settings) => {
            return tokio::runtime::Runtime::new()?.block_on(serve::run(*settings));
        }
        Command::Agent(command) => return agent::run(command),
        Command::Token {
            roles,
            ttl,
            subject,
            signing,
        } => signing
            .signer()?
            .context("TAPESTRY_JWT_SECRET is not set")?
            .token(&subject, &roles, ttl)?,
        Command::Crds {
            default_etcd_version,
        } => crd::manifest(&Policy {
            default_version: default_etcd_version.to_string(),
            ..Policy::default()
        })?,
        Command::Openapi => format!("{:#}", openapi::document()),
    };
    match writeln!(std::io::stdout(), "{}", output.trim_end()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}

/// A setting's variable stands for its value in help and errors, so that both of its names are shown.
fn parse() -> Cli {
    let name_value = |argument: clap::Arg| match argument
        .get_env()
        .map(|variable| variable.to_string_lossy().into_owned())
    {
        Some(variable) => argument.value_name(variable),
        None => argument,
    };
    let matches = Cli::command()
        .mut_subcommands(|command| command.mut_args(name_value))
        .get_matches();
    Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
}
