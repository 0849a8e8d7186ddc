//! The flags that say where a command goes. As in kubectl, they may stand before the subcommand or
//! after it. They are not clap's global flags, since `serve` and `bind` have their own of these names.

use std::path::PathBuf;

use clap::{Arg, ArgMatches, Command, value_parser};

use super::sign_in::destination::{Asked, parse_namespace};

const NAMESPACE: &str = "connection-namespace";
const CONTEXT: &str = "connection-context";
const CA_FILE: &str = "connection-ca-file";

/// Adds each flag whose name the command has not taken.
pub fn add_to(mut command: Command) -> Command {
    let flags = [
        Arg::new(NAMESPACE)
            .short('n')
            .long("namespace")
            .value_name("NAMESPACE")
            .value_parser(parse_namespace)
            .help("The tenant. The default is the context's, or else `default`"),
        Arg::new(CONTEXT)
            .long("context")
            .value_name("NAME")
            .help("The context, if not the current one. Also TAPESTRY_CONTEXT"),
        Arg::new(CA_FILE)
            .long("ca-file")
            .value_name("FILE")
            .value_parser(value_parser!(PathBuf))
            .help("The server's private CA, in PEM. Also TAPESTRY_CA_FILE"),
    ];
    for flag in flags {
        if command
            .get_arguments()
            .all(|own| own.get_long() != flag.get_long())
        {
            command = command.arg(flag.help_heading("Where to"));
        }
    }
    command
}

/// Whether one stands before the subcommand.
pub fn are_given(program: &ArgMatches) -> bool {
    [NAMESPACE, CONTEXT, CA_FILE]
        .iter()
        .any(|id| program.contains_id(id))
}

/// Reads the flags, and the environment. Its variables are not given to clap, whose help would
/// print the token.
pub fn read(program: &ArgMatches) -> Asked {
    let context: Option<String> = flag(program, CONTEXT);
    Asked {
        is_context_a_flag: context.is_some(),
        context: context.or(variable("TAPESTRY_CONTEXT")),
        namespace: flag(program, NAMESPACE),
        ca_file: flag(program, CA_FILE).or(variable("TAPESTRY_CA_FILE").map(PathBuf::from)),
        url: variable("TAPESTRY_URL"),
        token: variable("TAPESTRY_TOKEN"),
    }
}

fn flag<T: Clone + Send + Sync + 'static>(program: &ArgMatches, id: &str) -> Option<T> {
    let subcommand = program.subcommand().map(|(_, matches)| matches);
    let mut levels = subcommand.into_iter().chain([program]);
    levels.find_map(|matches| matches.try_get_one::<T>(id).ok()?.cloned())
}

/// One that is empty counts as not set.
fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name).filter(|value| !value.is_empty())?;
    Some(value.to_string_lossy().into_owned())
}
