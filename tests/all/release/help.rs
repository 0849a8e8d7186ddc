//! Every subcommand, flag, environment variable, default and possible value in a release's
//! `--help` must be in today's. The wording and the layout may change.

use std::collections::BTreeSet;

use regex::Regex;

use super::fixtures::{Release, file_name, read_text, todays_output};

/// What a help text offers, as lines such as `--log-format` and `--log-format default json`.
fn offers(help: &str) -> BTreeSet<String> {
    // clap indents a subcommand, an argument or a flag by less than the lines that describe it.
    let heading = Regex::new(r"^ {2,6}(?:(-\w), )?(--[\w-]+|<\w+>|[a-z][\w-]*)").unwrap();
    let variable = Regex::new(r"\[env: (\w+)").unwrap();
    let default = Regex::new(r"\[default: ([^\]]*)\]").unwrap();
    let value_list = Regex::new(r"\[possible values: ([^\]]*)\]").unwrap();
    let described_value = Regex::new(r"^ +- ([\w-]+)").unwrap();

    let mut offers = BTreeSet::new();
    let mut subject = String::new();
    for line in help.lines() {
        if let Some(found) = heading.captures(line) {
            subject = found[2].to_string();
            offers.insert(subject.clone());
            if let Some(short) = found.get(1) {
                offers.insert(format!("{subject} short {}", short.as_str()));
            }
        }
        if let Some(found) = variable.captures(line) {
            offers.insert(format!("{subject} variable {}", &found[1]));
        }
        if let Some(found) = default.captures(line) {
            offers.insert(format!("{subject} default {}", &found[1]));
        }
        if let Some(found) = described_value.captures(line) {
            offers.insert(format!("{subject} value {}", &found[1]));
        }
        if let Some(found) = value_list.captures(line) {
            for value in found[1].split(", ") {
                offers.insert(format!("{subject} value {value}"));
            }
        }
    }
    offers
}

#[test]
fn the_command_line_offers_all_that_each_release_did() {
    for release in Release::all() {
        let mut breaking_changes = Vec::new();
        for file in release.files("help") {
            let command = file_name(&file).trim_end_matches(".txt");
            let todays_help = match command {
                "tapestry" => todays_output(&["--help"]),
                subcommand => todays_output(&[subcommand, "--help"]),
            };

            let frozen = offers(&read_text(&file));
            let today = offers(&todays_help);
            for offer in frozen.difference(&today) {
                breaking_changes.push(format!("{command}: {offer} is gone"));
            }
        }
        release.assert_compatible(&breaking_changes);
    }
}

#[test]
fn both_layouts_of_help_are_read() {
    let help = "\
Commands:
  serve    Run the API

Arguments:
  <STEP>
          Possible values:
          - fetch: Download a snapshot

Options:
      --log-format <FORMAT>
          the form of log lines

          [env: LOG_FORMAT=]
          [default: json]
          [possible values: json, text]
  -t, --ttl <TTL>  How long it lasts [env: TTL] [default: 1h]
";
    let expected = [
        "serve",
        "<STEP>",
        "<STEP> value fetch",
        "--log-format",
        "--log-format variable LOG_FORMAT",
        "--log-format default json",
        "--log-format value json",
        "--log-format value text",
        "--ttl",
        "--ttl short -t",
        "--ttl variable TTL",
        "--ttl default 1h",
    ];
    assert_eq!(offers(help), BTreeSet::from(expected.map(String::from)));
}
