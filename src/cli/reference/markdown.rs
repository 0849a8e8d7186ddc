//! The little Markdown that the reference needs.

/// A table whose cells may hold any text.
pub fn table<const COLUMNS: usize>(header: [&str; COLUMNS], rows: &[[String; COLUMNS]]) -> String {
    let mut text = format!("| {} |\n|{}\n", header.join(" | "), "---|".repeat(COLUMNS));
    for row in rows {
        let cells = row
            .each_ref()
            .map(|cell| cell.replace('|', r"\|").replace('\n', " "));
        text += &format!("| {} |\n", cells.join(" | "));
    }
    text
}

pub fn code(text: impl AsRef<str>) -> String {
    format!("`{}`", text.as_ref())
}

/// A line of help has no full stop of its own.
pub fn sentence(text: &str) -> String {
    format!("{}.", text.trim_end_matches('.'))
}

pub fn one_of(values: &[String]) -> String {
    let values: Vec<String> = values.iter().map(code).collect();
    format!("It is one of {}.", values.join(", "))
}
