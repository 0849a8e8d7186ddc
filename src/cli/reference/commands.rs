//! The page of the commands, each with the text of its `--help`.

use clap::Command;

const INTRODUCTION: &str = "\
# Commands

This page has every command of the `tapestry` program, with its flags and examples, as `--help`
prints them.
";

const SERVE: &str =
    "Runs the API, the workers, or both. Its flags are the [settings](settings.md).";

pub fn page(program: Command) -> String {
    let mut program = without_values_of_variables(program);
    program.build();

    let mut text = INTRODUCTION.to_owned();
    add_section(&mut text, &mut program, "tapestry");
    text
}

/// Help would show what the variables hold in this very process.
fn without_values_of_variables(command: Command) -> Command {
    command
        .mut_args(|argument| argument.hide_env_values(true))
        .mut_subcommands(without_values_of_variables)
}

fn add_section(text: &mut String, command: &mut Command, call: &str) {
    *text += &format!("\n## {call}\n\n");
    if command.get_name() == "serve" {
        *text += &format!("{SERVE}\n");
        return;
    }

    let help = command.render_help().to_string();
    let lines: Vec<&str> = help.lines().map(str::trim_end).collect();
    *text += &format!("```text\n{}\n```\n", lines.join("\n"));

    for subcommand in command.get_subcommands_mut() {
        if !subcommand.is_hide_set() && subcommand.get_name() != "help" {
            let call = format!("{call} {}", subcommand.get_name());
            add_section(text, subcommand, &call);
        }
    }
}
