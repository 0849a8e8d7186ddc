//! Logs, exec, attach, cp and port-forward, with kubectl on the host.

use std::process::Stdio;

use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdout, Command},
    time::timeout,
};

use crate::harness::*;

/// It fails once, and then serves a page and echoes its input.
const SCRIPT: &str = "
    [ -e /state/ran ] || { touch /state/ran; echo first life; exit 7; }
    echo second life
    echo a page >/state/index.html
    httpd -p 8080 -h /state
    while read -r line; do echo \"heard $line\"; done
";

#[tokio::test]
async fn kubectl_on_the_host_reaches_a_pod_in_the_lender() {
    let lending = Lending::start(json!({})).await;
    let container = json!({
        "stdin": true,
        "volumeMounts": [{"name": "state", "mountPath": "/state"}],
        "readinessProbe": {"tcpSocket": {"port": 8080}, "periodSeconds": 1},
    });
    let more =
        json!({"volumes": [{"name": "state", "emptyDir": {}}], "terminationGracePeriodSeconds": 1});
    lending
        .create_pod(
            "p",
            lending.pod_spec(script_container(SCRIPT, container), more),
        )
        .await;
    let pod = lending.until_pod("p", "is Ready", is_ready).await;
    let status = &pod["status"]["containerStatuses"][0];
    assert_eq!(status["restartCount"], 1);
    assert_eq!(status["lastState"]["terminated"]["exitCode"], 7);

    let tapestry = &lending.tapestry;
    assert_eq!(tapestry.kubectl("logs p", "").await.unwrap(), "second life");
    assert_eq!(
        tapestry.kubectl("logs p --previous", "").await.unwrap(),
        "first life"
    );
    assert_eq!(
        tapestry.kubectl("exec -i p -- cat", "a & b").await.unwrap(),
        "a & b"
    );
    let failure = lending
        .exec("p", "echo oops >&2; exit 5")
        .await
        .unwrap_err();
    assert_eq!(failure, "oops\ncommand terminated with exit code 5");

    check_attach_and_follow(&lending).await;
    check_a_file_is_copied_both_ways(&lending).await;
    check_a_port_is_forwarded(&lending).await;
    check_others_are_refused(&lending).await;
    lending.unbind().await;
}

/// A kubectl that runs until it is dropped.
struct Session {
    process: Child,
    output: Lines<BufReader<ChildStdout>>,
}

impl Session {
    fn start(lending: &Lending, arguments: &str) -> Self {
        let mut process = Command::new("kubectl")
            .args(["-n", &lending.tapestry.namespace])
            .args(arguments.split(' '))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let output = BufReader::new(process.stdout.take().unwrap()).lines();
        Self { process, output }
    }

    async fn next_line(&mut self) -> String {
        let line = timeout(PATIENCE, self.output.next_line()).await;
        line.unwrap().unwrap().unwrap()
    }
}

async fn check_attach_and_follow(lending: &Lending) {
    let mut logs = Session::start(lending, "logs -f p");
    assert_eq!(logs.next_line().await, "second life");

    let mut attached = Session::start(lending, "attach -q -i p");
    let input = attached.process.stdin.as_mut().unwrap();
    input.write_all(b"hello\n").await.unwrap();
    assert_eq!(attached.next_line().await, "heard hello");
    assert_eq!(logs.next_line().await, "heard hello");
}

async fn check_a_file_is_copied_both_ways(lending: &Lending) {
    let folder = tempfile::tempdir().unwrap();
    let (sent, received) = (folder.path().join("sent"), folder.path().join("received"));
    let mut bytes = vec![0; 2 << 20];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    std::fs::write(&sent, &bytes).unwrap();

    for arguments in [
        format!("cp {} p:/state/file", sent.display()),
        format!("cp p:/state/file {}", received.display()),
    ] {
        lending.tapestry.kubectl(&arguments, "").await.unwrap();
    }
    assert!(std::fs::read(received).unwrap() == bytes);
}

async fn check_a_port_is_forwarded(lending: &Lending) {
    let port = free_port();
    let mut forward = Session::start(
        lending,
        &format!("port-forward --address=127.0.0.1 p {port}:8080"),
    );
    assert!(forward.next_line().await.starts_with("Forwarding from"));
    let page = run("curl", &["-fsS", &format!("http://127.0.0.1:{port}/")]).await;
    assert_eq!(page, "a page");
}

async fn check_others_are_refused(lending: &Lending) {
    let (pki, namespace) = (pki_folder(), &lending.tapestry.namespace);
    let settings = &lending.workers.variables;
    let server = format!(
        "https://{}:{}",
        settings["TAPESTRY_KUBELET_IP"], settings["TAPESTRY_KUBELET_PORT"]
    );
    let logs_of = async |pod: &str, identity: Option<&str>| {
        let url = format!("{server}/containerLogs/{namespace}/{pod}/main");
        let identity = identity.map_or(String::new(), |stem| {
            format!("--cert {stem}.crt --key {stem}.key")
        });
        shell(&format!(
            "curl -s --cacert {pki}/ca.crt {identity} {url} || echo no answer"
        ))
        .await
    };
    let api_server = format!("{pki}/kubelet-client");
    assert!(
        logs_of("p", Some(&api_server))
            .await
            .starts_with("second life")
    );
    assert_eq!(logs_of("p", None).await, "no answer");

    let folder = tempfile::tempdir().unwrap();
    let person = format!("{}/person", folder.path().display());
    shell(&format!(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=person \
         -addext basicConstraints=CA:FALSE -CA {pki}/ca.crt -CAkey {pki}/ca.key -keyout {person}.key -out {person}.crt"
    ))
    .await;
    assert_eq!(
        logs_of("p", Some(&person)).await,
        "person may not get nodes/proxy"
    );

    let spec = json!({"containers": [script_container("", json!({}))], "schedulerName": "none"});
    let own = json!({"metadata": {"name": "lenders"}, "spec": spec});
    lending
        .lender
        .create(&lending.tapestry.core("pods"), own)
        .await;
    assert!(
        logs_of("lenders", Some(&api_server))
            .await
            .starts_with("the pod is not in")
    );
}
