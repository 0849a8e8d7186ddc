use std::process::ExitCode;

fn main() -> ExitCode {
    match tapestry::cli::run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("tapestry: {error:#}");
            ExitCode::FAILURE
        }
    }
}
