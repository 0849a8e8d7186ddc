//! Writes the manual's reference for fields, settings and commands, so that it cannot drift from
//! the source. `make generate` runs this, and a test fails if its pages are not current.

mod commands;
mod fields;
mod markdown;
mod settings;

use std::{fs, io, path::Path};

use clap::Command;

use crate::model::kind::Kind;

const NOTICE: &str = "<!-- `make generate` writes this page from the source. Do not edit it. -->";

pub fn write(program: Command, folder: &Path) -> io::Result<()> {
    let write_page =
        |name: &str, text: String| fs::write(folder.join(name), format!("{NOTICE}\n\n{text}"));

    fs::create_dir_all(folder.join("fields"))?;
    for kind in Kind::CUSTOM {
        let name = format!("fields/{}.md", kind.name().to_lowercase());
        write_page(&name, fields::page(kind))?;
    }
    write_page("settings.md", settings::page(&program))?;
    write_page("commands.md", commands::page(program))
}
