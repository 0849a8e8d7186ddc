//! The page of the server's settings, from the arguments of `tapestry serve`.

use clap::{Arg, Command};

use super::markdown::{code, one_of, sentence, table};

const INTRODUCTION: &str = "\
# Settings

This page lists every setting of `tapestry serve`, for whoever installs Tapestry. You can give each
one as a variable in the environment or as a flag, and the flag wins. A list has commas between its
items. A bad setting stops the server from starting, and the error names it.
";

pub fn page(program: &Command) -> String {
    let serve = program.find_subcommand("serve").into_iter();
    let rows: Vec<_> = serve.flat_map(Command::get_arguments).map(row).collect();
    let table = table(["Variable and flag", "Default", "Meaning"], &rows);
    format!("{INTRODUCTION}\n{table}")
}

fn row(setting: &Arg) -> [String; 3] {
    let variable = setting.get_env().map(|name| code(name.to_string_lossy()));
    let flag = setting.get_long().map(|name| code(format!("--{name}")));
    let names: Vec<String> = variable.into_iter().chain(flag).collect();

    let defaults = setting.get_default_values().iter();
    let defaults: Vec<String> = defaults
        .map(|value| code(value.to_string_lossy()))
        .collect();

    [names.join("<br>"), defaults.join(", "), meaning(setting)]
}

fn meaning(setting: &Arg) -> String {
    let help = setting.get_help().map(ToString::to_string);
    let help = sentence(&help.unwrap_or_default());

    let values = setting.get_possible_values();
    if values.is_empty() {
        return help;
    }
    let values: Vec<String> = values.iter().map(|value| value.get_name().into()).collect();
    if setting.get_value_delimiter().is_some() {
        let values: Vec<String> = values.iter().map(code).collect();
        return format!("{help} It lists any of {}.", values.join(", "));
    }
    format!("{help} {}", one_of(&values))
}
