//! Runs the `tapestry` client, through pipes or on a terminal, in a home folder of its own.

use std::{collections::BTreeMap, fs, path::PathBuf, process::Stdio, sync::Arc};

use parking_lot::Mutex;
use serde_json::Value;
use tempfile::TempDir;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    process::{Child, Command},
    task::JoinHandle,
    time::timeout,
};

use super::{
    commands::run,
    environment::variable,
    server::Tapestry,
    wait::{PATIENCE, until},
};

pub const REFUSED: i32 = 3;
pub const FAILED: i32 = 4;
pub const TIMED_OUT: i32 = 5;
pub const NO_ANSWER: i32 = 6;

pub struct Cli {
    /// The whole environment.
    pub variables: BTreeMap<&'static str, String>,
    /// What stands before each command, such as `-n NAMESPACE`.
    pub flags: String,
    /// It is the working directory too.
    home: TempDir,
}

#[derive(Debug)]
pub struct Ended {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Ended {
    /// Checks the exit status, and that standard error has `words`.
    #[track_caller]
    pub fn expect(self, status: i32, words: &str) -> Self {
        assert_eq!(self.status, status, "{}\n{}", self.out, self.err);
        assert!(self.err.contains(words), "wanted {words:?}: {}", self.err);
        self
    }
}

impl Tapestry {
    /// As a pipeline of the administrator's has it, in the first tenant's namespace.
    pub fn cli(&self) -> Cli {
        let mut cli = Cli::of(&self.url, &self.token);
        cli.flags = format!("-n {}", self.namespace);
        cli
    }
}

impl Cli {
    pub fn signed_out() -> Self {
        let home = tempfile::tempdir().unwrap();
        let variables = [
            ("HOME", home.path().display().to_string()),
            ("PATH", variable("PATH")),
            ("TERM", "xterm".into()),
        ];
        Self {
            variables: variables.into(),
            flags: String::new(),
            home,
        }
    }

    pub fn of(url: &str, token: &str) -> Self {
        let mut cli = Self::signed_out();
        cli.variables.insert("TAPESTRY_URL", url.into());
        cli.variables.insert("TAPESTRY_TOKEN", token.into());
        cli
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn spawn(&self, program: &str, arguments: &[&str]) -> Running {
        let mut child = Command::new(program)
            .args(arguments)
            .env_clear()
            .envs(&self.variables)
            .current_dir(self.home.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        Running {
            out: Collected::from(child.stdout.take().unwrap()),
            err: Collected::from(child.stderr.take().unwrap()),
            child,
        }
    }

    fn call(&self) -> String {
        format!("{} {}", variable("TAPESTRY_BIN"), self.flags)
    }

    /// `line` is read by a shell.
    pub fn start(&self, line: &str) -> Running {
        self.spawn("bash", &["-c", &format!("exec {} {line}", self.call())])
    }

    /// All that the terminal shows is in `out`.
    pub fn start_on_terminal(&self, line: &str) -> Running {
        self.on_terminal(&format!("exec {} {line}", self.call()))
    }

    pub fn start_script_on_terminal(&self, commands: &str) -> Running {
        self.write("script.sh", self.as_script(commands));
        self.on_terminal("exec bash script.sh")
    }

    fn on_terminal(&self, command: &str) -> Running {
        let command = format!("tty >terminal; stty cols 160 rows 50; {command}");
        self.spawn(
            "script",
            &["--quiet", "--return", "--command", &command, "/dev/null"],
        )
    }

    /// Waits until the newest terminal hides what is typed.
    pub async fn until_echo_is_off(&self) {
        let terminal = self.read("terminal");
        let settings = async || run("stty", &["--all", "--file", terminal.trim()]).await;
        until("echo is off", settings, |all| all.contains(" -echo ")).await;
    }

    fn as_script(&self, commands: &str) -> String {
        format!(
            "set -euo pipefail\ntapestry() {{ {} \"$@\"; }}\n{commands}",
            self.call()
        )
    }

    /// Runs commands in which `tapestry` is the client, and returns their output. All must succeed.
    pub async fn script(&self, commands: &str) -> String {
        let running = self.spawn("bash", &["-c", &self.as_script(commands)]);
        running.end().await.expect(0, "").out
    }

    pub async fn run(&self, line: &str) -> Ended {
        self.start(line).end().await
    }

    /// Returns standard output.
    pub async fn ok(&self, line: &str) -> String {
        let ended = self.run(line).await;
        assert_eq!(ended.status, 0, "{line}: {}", ended.err);
        ended.out.trim_end().into()
    }

    pub async fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} -o json")).await).unwrap()
    }

    /// The command must be refused with `words`, and print no data.
    pub async fn refused(&self, line: &str, words: &str) -> String {
        let ended = self.run(line).await.expect(REFUSED, words);
        assert_eq!(ended.out, "");
        ended.err
    }
}

/// What a stream has given so far.
struct Collected {
    bytes: Arc<Mutex<Vec<u8>>>,
    task: JoinHandle<()>,
}

impl Collected {
    fn from(mut stream: impl AsyncRead + Unpin + Send + 'static) -> Self {
        let bytes = Arc::new(Mutex::new(Vec::new()));
        let collected = bytes.clone();
        let task = tokio::spawn(async move {
            let mut buffer = [0; 4096];
            while let Ok(count @ 1..) = stream.read(&mut buffer).await {
                collected.lock().extend(&buffer[..count]);
            }
        });
        Self { bytes, task }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes.lock()).into()
    }

    async fn whole(mut self) -> String {
        (&mut self.task).await.unwrap();
        self.text()
    }
}

/// Dropping it kills the process.
pub struct Running {
    child: Child,
    out: Collected,
    err: Collected,
}

impl Running {
    /// Waits until either stream has `words`, and returns both.
    pub async fn until_shows(&self, words: &str) -> String {
        let shown = async || self.out.text() + &self.err.text();
        until(&format!("it shows {words:?}"), shown, |shown| {
            shown.contains(words)
        })
        .await
    }

    pub async fn type_in(&mut self, text: &str) {
        let input = self.child.stdin.as_mut().unwrap();
        input.write_all(text.as_bytes()).await.unwrap();
    }

    /// Closes its input, and waits for it to exit.
    pub async fn end(mut self) -> Ended {
        let Ok(exit) = timeout(PATIENCE, self.child.wait()).await else {
            panic!("it did not end: {}\n{}", self.out.text(), self.err.text());
        };
        Ended {
            status: exit.unwrap().code().unwrap(),
            out: self.out.whole().await,
            err: self.err.whole().await,
        }
    }
}
