//! The command line, with no server.

use std::{
    net::TcpListener,
    process::{Command, Output},
};

use serde_json::json;

/// The binary, with an empty environment.
fn command() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tapestry"));
    command.env_clear();
    command
}

fn tapestry(arguments: &[&str], variables: &[(&str, &str)]) -> Output {
    command()
        .args(arguments)
        .envs(variables.iter().copied())
        .output()
        .unwrap()
}

#[test]
fn the_generated_files_are_current() {
    for (command, file) in [
        ("crds", include_str!("../../crds/tapestry.yaml")),
        ("openapi", include_str!("../../openapi/openapi.json")),
    ] {
        let generated = tapestry(&[command], &[]).stdout;
        assert!(
            generated == file.as_bytes(),
            "the {command} have drifted; run `make generate`"
        );
    }
}

#[test]
fn the_generated_reference_is_current() {
    let folder = tempfile::tempdir().unwrap();
    // What a variable holds must not reach a page.
    let variables = [("TAPESTRY_JWT_ISSUER", "of-this-test")];
    let output = tapestry(&["reference", folder.path().to_str().unwrap()], &variables);
    assert!(output.status.success(), "{output:?}");

    for page in ["settings.md", "commands.md", "fields"] {
        let difference = Command::new("diff")
            .arg("-r")
            .arg(folder.path().join(page))
            .arg(format!(
                "{}/docs/reference/{page}",
                env!("CARGO_MANIFEST_DIR")
            ))
            .output()
            .unwrap();
        let lines = String::from_utf8_lossy(&difference.stdout);
        assert!(
            difference.status.success(),
            "{page} has drifted; run `make generate`\n{lines}"
        );
    }
}

#[test]
fn a_reader_may_stop_early() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);

    let output = command().arg("crds").stdout(writer).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert!(output.stderr.is_empty(), "{output:?}");
}

#[test]
fn a_bad_setting_stops_start_up_by_name_and_no_secret_is_repeated() {
    let key = "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=";
    let good = [
        ("DATABASE_URL", "postgres://127.0.0.1:1/x"),
        ("TAPESTRY_ENCRYPTION_KEY", key),
        ("TAPESTRY_JWT_SECRET", key),
    ];
    let bad = [
        ("DATABASE_URL", "mysql://u:hunter2@localhost/x"),
        ("TAPESTRY_ENCRYPTION_KEY", "hunter2"),
        ("TAPESTRY_JWT_SECRET", "hunter2"),
        ("TAPESTRY_LISTEN", "everywhere"),
        ("TAPESTRY_ROLE_MAP", "ops=root"),
        ("TAPESTRY_CORS_ORIGINS", "*"),
        ("TAPESTRY_DEFAULT_ETCD_VERSION", "3.5.1"),
        ("TAPESTRY_MIRROR_CONCURRENCY", "0"),
        ("TAPESTRY_OIDC_ISSUER", "issuer"),
    ];

    for (name, value) in bad {
        let mut settings = good.to_vec();
        settings.push((name, value));
        let output = tapestry(&["serve"], &settings);

        let error = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success(), "{name}: {error}");
        assert!(error.contains(name), "{name}: {error}");
        assert!(!error.contains("hunter2"), "{name}: {error}");
    }
}

#[test]
fn the_agent_builds_no_store_without_credentials() {
    for (storage_type, section) in [("S3", "s3"), ("GCS", "gcs")] {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap());

        let folder = tempfile::tempdir().unwrap();
        let task = folder.path().join("task").display().to_string();
        let report = folder.path().join("report").display().to_string();
        // With no member in the task, even a store that was built would not be called.
        let location = json!({
            "storageType": storage_type,
            section: {"bucket": "bucket", "endpoint": endpoint},
            "object": "a",
        });
        std::fs::write(&task, json!({"location": location}).to_string()).unwrap();

        let arguments = ["agent", "snapshot", "--task", &task, "--report", &report];
        let output = tapestry(&arguments, &[]);
        assert!(!output.status.success());
        let reported = std::fs::read_to_string(report).unwrap();
        assert!(reported.contains("no credentials"));
        assert!(listener.accept().is_err());
    }
}
