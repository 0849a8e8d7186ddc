//! Running other programs. One that outlasts the deadline is killed, and fails the test.

use std::process::Stdio;

use tokio::{io::AsyncWriteExt, process::Command, time::timeout};

use super::{environment::variable, wait::PATIENCE};

/// Returns the program's standard output if it succeeds, and its standard error if it fails.
pub async fn try_run(program: &str, arguments: &[&str], input: &str) -> Result<String, String> {
    let mut child = Command::new(program)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();

    let mut stdin = child.stdin.take().unwrap();
    // The program may exit without reading its input.
    stdin.write_all(input.as_bytes()).await.ok();
    drop(stdin);

    let finished = timeout(PATIENCE, child.wait_with_output()).await.unwrap();
    let output = finished.unwrap();
    if output.status.success() {
        Ok(trimmed_text(&output.stdout))
    } else {
        Err(trimmed_text(&output.stderr))
    }
}

fn trimmed_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim().to_owned()
}

pub async fn run(program: &str, arguments: &[&str]) -> String {
    match try_run(program, arguments, "").await {
        Ok(output) => output,
        Err(error) => panic!("{program} {arguments:?}: {error}"),
    }
}

pub async fn shell(script: &str) -> String {
    run("bash", &["-euo", "pipefail", "-c", script]).await
}

/// Runs a command of `dev/sandbox`.
pub async fn sandbox(arguments: &[&str]) -> String {
    run(&variable("SANDBOX"), arguments).await
}
