//! Every label, annotation, taint and finalizer of a release must still be in the source and in
//! the manual. Objects that the release made carry them, and users select on them.

use std::path::Path;

use super::fixtures::{Release, file_name, folder_entries, read_text, repository_path};

const PREFIX: &str = "tapestry.io/";
const REQUEST_PREFIX: &str = "tapestry.io/request-";

/// The text of every file below a folder whose name has this ending.
fn concatenate(folder: &Path, ending: &str) -> String {
    let mut text = String::new();
    for path in folder_entries(folder) {
        if path.is_dir() {
            text.push_str(&concatenate(&path, ending));
        } else if file_name(&path).ends_with(ending) {
            text.push_str(&read_text(&path));
        }
    }
    text
}

fn is_in_source(key: &str, source: &str) -> bool {
    let has_literal = |text: &str| source.contains(&format!("\"{text}\""));
    if has_literal(key) {
        return true;
    }

    // A request's annotation is composed from the prefix and the action's name.
    let Some(action) = key.strip_prefix(REQUEST_PREFIX) else {
        return false;
    };
    source.contains(&format!("\"{REQUEST_PREFIX}")) && has_literal(action)
}

/// The manual's tables leave the prefix out, and a taint is followed by its effect.
fn is_documented(key: &str, manual: &str) -> bool {
    let short_key = key.trim_start_matches(PREFIX);
    let spellings = [
        format!("`{key}`"),
        format!("`{key}:"),
        format!("`{short_key}`"),
    ];
    spellings
        .iter()
        .any(|spelling| manual.contains(spelling.as_str()))
}

#[test]
fn every_key_of_each_release_is_still_used_and_documented() {
    let source = concatenate(&repository_path("src"), ".rs");
    let manual = concatenate(&repository_path("docs"), ".md");

    for release in Release::all() {
        let mut breaking_changes = Vec::new();
        for key in read_text(&release.path("labels.txt")).lines() {
            if !is_in_source(key, &source) {
                breaking_changes.push(format!("{key} is not in src"));
            }
            if !is_documented(key, &manual) {
                breaking_changes.push(format!("{key} is not in docs"));
            }
        }
        release.assert_compatible(&breaking_changes);
    }
}
