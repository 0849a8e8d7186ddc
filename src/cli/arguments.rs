//! The subcommands and their arguments. The doc comments on them are the text of `--help`.

use std::path::PathBuf;

use clap::{Arg, Command, CommandFactory, FromArgMatches, Parser, Subcommand, error::ErrorKind};
use jiff::SignedDuration;

use super::{
    examples, parse,
    settings::{Settings, Signing},
};
use crate::{
    agent,
    api::auth::Role,
    client::{Asked, ClientCommand, connection_flags, is_like_a_token},
    model::{policy::DEFAULT_ETCD_VERSION, units::parse_duration, version::Version},
};

/// Attaches Kubernetes clusters, and runs etcd on them. It is both the server and its client.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: CliCommand,
}

#[derive(Subcommand)]
pub enum CliCommand {
    #[command(flatten)]
    Client(ClientCommand),

    /// Print a script that completes this program's commands in a shell
    Completions { shell: clap_complete::Shell },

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

    /// Write the manual's pages of fields, settings and commands
    #[command(hide = true)]
    Reference { folder: PathBuf },

    /// Move snapshots; this is what Jobs run
    Agent(agent::Command),
    /// Read a copy of a continuous backup, with no cluster
    #[command(subcommand)]
    Archive(agent::archive::ArchiveCommand),
}

pub fn program() -> Command {
    let program = Cli::command().mut_subcommands(|command| {
        if ClientCommand::has_subcommand(command.get_name()) {
            return connection_flags::add_to(command);
        }
        command.mut_args(name_value_after_variable)
    });
    examples::add_to(connection_flags::add_to(program))
}

/// Reads the process's arguments. If they are wrong, or ask for help, this prints and exits.
pub fn parse_or_exit() -> (CliCommand, Asked) {
    let matches = program()
        .try_get_matches()
        .unwrap_or_else(|error| without_token(error).exit());
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    if connection_flags::are_given(&matches) && !matches!(cli.command, CliCommand::Client(_)) {
        let message = "only a command that calls a server takes flags before its name";
        program().error(ErrorKind::ArgumentConflict, message).exit();
    }
    (cli.command, connection_flags::read(&matches))
}

/// clap quotes an argument that it cannot place, and that may be a token whose flag was forgotten.
fn without_token(error: clap::Error) -> clap::Error {
    let quotes_token = error
        .context()
        .any(|(_, value)| is_like_a_token(&value.to_string()));
    if quotes_token {
        let message = "a token stands where none belongs; `login` takes it after --token";
        return program().error(error.kind(), message);
    }
    error
}

/// A setting's variable stands for its value in help and errors, so that both names are shown.
fn name_value_after_variable(argument: Arg) -> Arg {
    let Some(variable) = argument.get_env() else {
        return argument;
    };
    let variable = variable.to_string_lossy().into_owned();
    argument.value_name(variable)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The call of this program in a line for a shell.
    fn words_of(example: &str) -> Vec<String> {
        let (_, call) = example.split_once("tapestry ").unwrap();
        let call = call.split(['|', '<', '>', ')']).next().unwrap();
        shlex::split(&format!("tapestry {call}")).unwrap()
    }

    fn check_examples(command: &Command, call: &str) {
        let help = command.get_after_help().unwrap().to_string();
        let examples: Vec<_> = help.lines().filter(|line| line.starts_with("  ")).collect();
        assert!(!examples.is_empty(), "{call} has no example");
        for example in examples {
            assert!(example.contains(call), "{call}: {example}");
            if let Err(error) = program().try_get_matches_from(words_of(example)) {
                panic!("{example}: {error}");
            }
        }
        for subcommand in command.get_subcommands() {
            check_examples(subcommand, &format!("{call} {}", subcommand.get_name()));
        }
    }

    #[test]
    fn every_help_has_an_example_that_parses() {
        program().debug_assert();
        check_examples(&program(), "tapestry");
    }
}
