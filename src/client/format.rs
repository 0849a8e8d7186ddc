//! Turns data into text: JSON, YAML, tables, sizes and spans of time. No I/O.

use comfy_table::{ColumnConstraint, Width, presets::NOTHING};
use indicatif::BinaryBytes;
use jiff::{RoundMode, SignedDuration, Timestamp, TimestampRound, Unit};
use serde_json::Value;

use super::terminal::{is_control, one_line};
use crate::model::recovery::RecoveryWindow;

const COLUMN_GAP: u16 = 3;
/// A cell is never blank, so that `awk` finds each column in its place.
pub const NONE: &str = "<none>";

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Syntax {
    Json,
    Yaml,
}

impl Syntax {
    pub fn document(self, value: &Value) -> String {
        let json = format!("{value:#}");
        // Escaping a plain YAML string would change its value. JSON is YAML too, and survives it.
        let needs_escapes = value.to_string().contains(is_control);
        if self == Self::Json || needs_escapes {
            return json;
        }
        serde_saphyr::to_string(value).unwrap_or(json)
    }

    /// One of several documents.
    pub fn in_stream(self, value: &Value) -> String {
        match self {
            Self::Json => self.document(value),
            Self::Yaml => format!("---\n{}", self.document(value)),
        }
    }
}

/// Lays rows out in columns. Rows that come later line up with the earlier ones.
#[derive(Default)]
pub struct Columns {
    widths: Vec<u16>,
}

impl Columns {
    pub fn lay_out(&mut self, rows: &[Vec<String>]) -> String {
        let mut table = comfy_table::Table::new();
        table.load_style(NOTHING);
        for row in rows {
            table.add_row(row.iter().map(one_line));
        }

        let needed = table.column_max_content_widths();
        self.widths.resize(needed.len().max(self.widths.len()), 0);
        for (index, column) in table.column_iter_mut().enumerate() {
            let width = &mut self.widths[index];
            *width = needed[index].saturating_add(COLUMN_GAP).max(*width);
            column.set_padding((0, COLUMN_GAP));
            column.set_constraint(ColumnConstraint::LowerBoundary(Width::Fixed(*width)));
        }
        table.trim_fmt()
    }
}

pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut all = vec![header.iter().map(ToString::to_string).collect()];
    all.extend(rows);
    Columns::default().lay_out(&all)
}

pub fn cell(value: Option<&Value>) -> String {
    match value {
        None | Some(Value::Null) => NONE.into(),
        Some(Value::String(text)) if text.is_empty() => NONE.into(),
        Some(Value::String(text)) => text.clone(),
        Some(Value::Array(items)) if items.is_empty() => NONE.into(),
        Some(Value::Array(items)) => {
            let cells: Vec<_> = items.iter().map(|item| cell(Some(item))).collect();
            cells.join(",")
        }
        Some(other) => other.to_string(),
    }
}

pub fn bytes(count: i64) -> String {
    BinaryBytes(count.max(0).unsigned_abs()).to_string()
}

/// Such as `45s`, `12m`, `5h` or `30d`, rounded down.
pub fn span(duration: SignedDuration) -> String {
    match duration.as_secs().max(0) {
        seconds @ ..120 => format!("{seconds}s"),
        seconds @ ..7200 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// To the second, in the form that `restore --to` takes.
pub fn time(moment: Timestamp) -> String {
    format!("{moment:.0}")
}

/// Such as `2026-12-27T14:02:59Z (5h ago)`.
pub fn time_and_distance(moment: Timestamp, now: Timestamp) -> String {
    let since = now.duration_since(moment);
    if since.is_negative() {
        return format!("{} (in {})", time(moment), span(since.abs()));
    }
    format!("{} ({} ago)", time(moment), span(since))
}

/// Both ends can be restored: the first is rounded up, and the last down.
pub fn window(window: &RecoveryWindow) -> String {
    let up = TimestampRound::new()
        .smallest(Unit::Second)
        .mode(RoundMode::Ceil);
    let first = window.first_time.round(up).unwrap_or(window.first_time);
    let last = window.last_time.max(first);
    format!(
        "{} to {}, on the timeline {}",
        time(first),
        time(last),
        window.timeline
    )
}

/// One word for a POSIX shell, whatever the text holds.
pub fn shell_word(text: &str) -> String {
    let line = one_line(text);
    shlex::try_quote(&line).unwrap_or_default().into_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::document;

    #[test]
    fn later_rows_line_up_with_earlier_ones() {
        let row = |cells: [&str; 2]| cells.map(String::from).to_vec();
        let mut columns = Columns::default();
        let first = columns.lay_out(&[row(["NAME", "PHASE"]), row(["orders", "Running"])]);
        assert_eq!(first, "NAME     PHASE\norders   Running");
        assert_eq!(columns.lay_out(&[row(["a", "b\nc"])]), r"a        b\u000ac");
    }

    #[test]
    fn yaml_reads_back_as_kubectl_reads_it() {
        let texts = [
            "no",
            "y",
            "on",
            "010",
            "1e3",
            "~",
            "",
            " a",
            "a: b",
            "a\nb\n",
            "a\r\nb",
            "a\tb",
            "\x1b[2J",
            "a\u{202e}b",
            "\u{85}",
            "0 2 * * *",
        ];
        for text in texts {
            let value = json!({"text": text, text: 1});
            let yaml = Syntax::Yaml.document(&value);
            assert_eq!(document::several(&yaml).unwrap(), [value], "{yaml}");
        }
    }
}
