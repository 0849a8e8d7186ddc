//! The subcommands and their arguments. The doc comments on them are the text of `--help`.

use clap::{Arg, CommandFactory, FromArgMatches, Parser, Subcommand};
use jiff::SignedDuration;

use super::{
    parse,
    settings::{Settings, Signing},
};
use crate::{
    agent,
    api::auth::Role,
    model::{policy::DEFAULT_ETCD_VERSION, units::parse_duration, version::Version},
};

/// Attaches Kubernetes clusters, and runs etcd on them.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: CliCommand,
}

#[derive(Subcommand)]
pub enum CliCommand {
    /// Run the API, the workers, or both
    Serve(Box<Settings>),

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
        signing: Signing,
    },

    /// Print the CustomResourceDefinitions
    Crds {
        /// The version of an etcd cluster that names none
        #[arg(
            long,
            env = "TAPESTRY_DEFAULT_ETCD_VERSION",
            default_value = DEFAULT_ETCD_VERSION,
            value_parser = parse::etcd_version
        )]
        default_etcd_version: Version,
    },

    /// Print the OpenAPI document
    Openapi,

    /// Move snapshots; this is what Jobs run
    Agent(agent::Command),
    /// Read a copy of a continuous backup, with no cluster
    #[command(subcommand)]
    Archive(agent::archive::ArchiveCommand),
}

/// Reads the process's arguments. If they are wrong, or ask for help, this prints and exits.
pub fn parse_or_exit() -> CliCommand {
    let matches = Cli::command()
        .mut_subcommands(|command| command.mut_args(name_value_after_variable))
        .get_matches();
    match Cli::from_arg_matches(&matches) {
        Ok(cli) => cli.command,
        Err(error) => error.exit(),
    }
}

/// A setting's variable stands for its value in help and errors, so that both names are shown.
fn name_value_after_variable(argument: Arg) -> Arg {
    let Some(variable) = argument.get_env() else {
        return argument;
    };
    let variable = variable.to_string_lossy().into_owned();
    argument.value_name(variable)
}
