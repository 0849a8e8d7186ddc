//! All that the client prints or asks. Data goes to standard output, and the rest to standard error.
//!
//! Every text is escaped here on its way out, so that none can move the cursor, set a title or
//! turn a line around.

use std::{
    fmt::{Display, Write as _},
    io::{self, ErrorKind, IsTerminal, Write},
    sync::LazyLock,
};

use indicatif::MultiProgress;

use super::error::{Error, Result};

/// The progress bars. They are hidden unless standard error is a terminal.
pub static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Whether anyone still reads standard output. `head` does not for long.
#[derive(PartialEq)]
pub enum Reader {
    Present,
    Gone,
}

/// Prints data, which may have several lines.
pub fn print(data: impl Display) -> Result<Reader> {
    let text = escape(&data.to_string(), &['\n', '\t']);
    match BARS.suspend(|| writeln!(io::stdout(), "{}", text.trim_end_matches('\n'))) {
        Ok(()) => Ok(Reader::Present),
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(Reader::Gone),
        Err(error) => Err(Error::failed(error).at("cannot write the output")),
    }
}

/// Tells the person something, on one line.
pub fn say(message: impl Display) {
    let line = one_line(message);
    // If this fails, there is nowhere to say so.
    BARS.suspend(|| writeln!(io::stderr(), "{line}")).ok();
}

pub fn one_line(text: impl Display) -> String {
    escape(&text.to_string(), &[])
}

/// The escapes are JSON's, so escaped JSON still has the same value.
fn escape(text: &str, allowed: &[char]) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if is_control(character) && !allowed.contains(&character) {
            write!(escaped, "\\u{:04x}", u32::from(character)).ok();
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// Unicode's marks of direction and its line separators count too.
pub fn is_control(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}')
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn can_ask() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Fails unless the person says yes.
pub fn confirm(question: &str) -> Result {
    if !can_ask() {
        return Err(Error::refused(
            "nothing was changed: a question needs a terminal as input and output; add --yes to go on",
        ));
    }
    let prompt = one_line(format!("{question} [y/N]"));
    let input = dialoguer::Input::<String>::new().allow_empty(true);
    let answer = input.with_prompt(prompt).interact().unwrap_or_default();
    match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(Error::refused("nothing was changed")),
    }
}

/// What is typed is not shown.
pub fn ask_secret(prompt: &str) -> Result<String> {
    let password = dialoguer::Password::new().with_prompt(prompt);
    password
        .allow_empty_password(true)
        .interact()
        .map_err(Error::refused)
}

#[cfg(test)]
mod tests {
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_line_cannot_clear_the_screen_or_pass_for_two() {
        let escaped = one_line("é\x1b[2J\u{9b}2J\r\n\u{202e}\x7f");
        assert_eq!(escaped, r"é\u001b[2J\u009b2J\u000d\u000a\u202e\u007f");
    }

    proptest::proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn escaped_json_keeps_its_value(text in r"[\x00-\xa0\u{2020}-\u{2070}]*") {
            let value = json!({&text: text});
            let escaped = one_line(&value);
            assert!(!escaped.contains(is_control));
            assert_eq!(serde_json::from_str::<Value>(&escaped).unwrap(), value);
        }
    }
}
