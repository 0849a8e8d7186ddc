//! Each test has its own Tapestry, database and namespaces in the shared sandbox.

mod etcd;
mod kubernetes;
mod server;
mod storage;

use std::{
    process::Stdio,
    sync::atomic::{AtomicU16, Ordering},
    time::{Duration, Instant},
};

pub use etcd::{Etcd, Writer};
pub use kubernetes::{CSI_NODES, ExtraCluster, Kube, LEASES, NODES, csi_node, node};
pub use serde_json::{Value, json};
pub use server::Tapestry;
pub use storage::Bucket;
use tokio::{io::AsyncWriteExt, sync::RwLock};

pub const PATIENCE: Duration = Duration::from_secs(240);

/// A test that cuts off or drains a node takes this alone.
pub static NODES_IN_USE: RwLock<()> = RwLock::const_new(());

pub fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| {
        panic!("{name} is not set; these tests run in the sandbox, with `make test`")
    })
}

/// The etcd versions that the sandbox has, oldest first.
pub fn versions() -> Vec<String> {
    variable("SANDBOX_ETCD_VERSIONS")
        .split(' ')
        .map(String::from)
        .collect()
}

pub fn unique(stem: &str) -> String {
    format!("{stem}{}", &uuid::Uuid::new_v4().simple().to_string()[..7])
}

/// Below the range from which the kernel hands ports out.
pub fn free_port() -> u16 {
    static NEXT: AtomicU16 = AtomicU16::new(21_000);
    (0..5000)
        .map(|_| NEXT.fetch_add(1, Ordering::Relaxed))
        .find(|port| std::net::TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .unwrap()
}

/// Looks until `check` holds of what `look` gives, and returns that.
pub async fn until<T: std::fmt::Debug>(
    what: &str,
    look: impl AsyncFn() -> T,
    check: impl Fn(&T) -> bool,
) -> T {
    let (began, mut ticks) = (
        Instant::now(),
        tokio::time::interval(Duration::from_millis(400)),
    );
    ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    loop {
        ticks.tick().await;
        let seen = look().await;
        if check(&seen) {
            return seen;
        }
        assert!(
            began.elapsed() < PATIENCE,
            "gave up waiting until {what}; last seen: {seen:.3000?}"
        );
    }
}

/// Checks that something stays true for a while.
pub async fn throughout(seconds: u64, what: &str, holds: impl AsyncFn() -> bool) {
    let (began, mut ticks) = (
        Instant::now(),
        tokio::time::interval(Duration::from_millis(500)),
    );
    while began.elapsed().as_secs() < seconds {
        ticks.tick().await;
        assert!(holds().await, "it did not stay true that {what}");
    }
}

/// A program's output, or its complaint.
pub async fn try_run(program: &str, arguments: &[&str], input: &str) -> Result<String, String> {
    let mut command = tokio::process::Command::new(program);
    let mut child = command
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(input.as_bytes())
        .await
        .ok();
    let output = tokio::time::timeout(PATIENCE, child.wait_with_output())
        .await
        .unwrap()
        .unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(text(&output.stderr))
    }
}

pub async fn run(program: &str, arguments: &[&str]) -> String {
    try_run(program, arguments, "")
        .await
        .unwrap_or_else(|error| panic!("{program} {arguments:?}: {error}"))
}

pub async fn shell(script: &str) -> String {
    run("bash", &["-euo", "pipefail", "-c", script]).await
}

pub async fn sandbox(arguments: &[&str]) -> String {
    run(&variable("SANDBOX"), arguments).await
}

pub fn merged(mut base: Value, more: Value) -> Value {
    json_patch::merge(&mut base, &more);
    base
}

pub trait Json {
    fn text(&self) -> &str;
    fn list(&self) -> &[Value];
    fn condition(&self, name: &str) -> &Value;
    fn says(&self, words: &str) -> bool;
}

impl Json for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn list(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn condition(&self, name: &str) -> &Value {
        self["status"]["conditions"]
            .list()
            .iter()
            .find(|condition| condition["type"] == name)
            .unwrap_or(&Value::Null)
    }

    fn says(&self, words: &str) -> bool {
        self.to_string().contains(words)
    }
}
