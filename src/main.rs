//! The `tapestry` program. An error is printed with its causes, and makes the exit code 1.

use std::process::ExitCode;

/// The C library's allocator would take a fifth of the time of a read through the API.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match tapestry::cli::run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("tapestry: {error:#}");
            ExitCode::FAILURE
        }
    }
}
