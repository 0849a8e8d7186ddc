//! One module for each command, or for a few that are alike. Each has its arguments, whose doc
//! comments are the text of `--help`, and a `run`.

pub mod actions;
pub mod apply;
pub mod backup;
pub mod bind;
pub mod contexts;
pub mod credentials;
pub mod delete;
pub mod get;
pub mod history;
pub mod login;
pub mod logs;
pub mod restore;
pub mod settings;
pub mod status;
pub mod wait;
