//! The command line, with no server.

use std::process::{Command, Output};

fn tapestry(arguments: &[&str], variables: &[(&str, &str)]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_tapestry"))
        .args(arguments)
        .env_clear()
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
        assert!(
            tapestry(&[command], &[]).stdout == file.as_bytes(),
            "the {command} have drifted; run `make generate`"
        );
    }
}

#[test]
fn a_reader_may_stop_early() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Command::new(env!("CARGO_BIN_EXE_tapestry"))
        .arg("crds")
        .env_clear()
        .stdout(writer)
        .output()
        .unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{output:?}"
    );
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
    for setting in bad {
        let output = tapestry(&["serve"], &[&good[..], &[setting]].concat());
        let error = String::from_utf8_lossy(&output.stderr);
        assert!(
            !output.status.success() && error.contains(setting.0) && !error.contains("hunter2"),
            "{}: {error}",
            setting.0
        );
    }
}

#[test]
fn the_agent_builds_no_store_without_credentials() {
    for (storage_type, section) in [("S3", "s3"), ("GCS", "gcs")] {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let (folder, endpoint) = (
            tempfile::tempdir().unwrap(),
            format!("http://{}", listener.local_addr().unwrap()),
        );
        let [task, report] =
            ["task", "report"].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
        let location = serde_json::json!({"storageType": storage_type, section: {"bucket": "bucket", "endpoint": endpoint}, "object": "a"});
        std::fs::write(&task, serde_json::json!({"location": location}).to_string()).unwrap();
        // With no member in the task, even a store that was built would not be called.
        assert!(
            !tapestry(
                &["agent", "snapshot", "--task", &task, "--report", &report],
                &[]
            )
            .status
            .success()
        );
        assert!(
            std::fs::read_to_string(report)
                .unwrap()
                .contains("no credentials")
        );
        assert!(listener.accept().is_err());
    }
}
