//! Signing in with a token and through a real OpenID provider, contexts, and private CAs.

use std::{os::unix::fs::MetadataExt, process::Stdio};

use futures::future::join_all;
use tokio::process::{Child, Command};

use crate::{api::steps::api_only, harness::*};

const PROVIDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/web/e2e/provider");
const CONFIG: &str = ".config/tapestry/config.yaml";

async fn start_provider() -> (Child, String) {
    let port = free_port().to_string();
    let process = Command::new("node")
        .args([&format!("{PROVIDER}/serve.mjs"), &port])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let listens = async || tokio::net::TcpStream::connect(format!("127.0.0.1:{port}")).await;
    until("the provider listens", listens, Result::is_ok)
        .await
        .unwrap();
    (process, format!("http://127.0.0.1:{port}"))
}

async fn act_as(person: &str, page: &[&str]) {
    let script = format!("{PROVIDER}/person.mjs");
    run("node", &[&[script.as_str(), person], page].concat()).await;
}

fn word_with<'a>(text: &'a str, part: &str) -> &'a str {
    text.split_whitespace()
        .find(|word| word.contains(part))
        .unwrap()
}

#[tokio::test]
async fn a_person_signs_in_by_browser_or_device_code_and_stays_signed_in() {
    let (_provider, issuer) = start_provider().await;
    let tapestry = api_only(&[
        ("TAPESTRY_OIDC_ISSUER", &issuer),
        ("TAPESTRY_OIDC_CLIENT_ID", "tapestry"),
        ("TAPESTRY_ROLE_MAP", "operator=admin,developer=shop:editor"),
    ])
    .await;
    let url = &tapestry.url;
    let mut cli = Cli::signed_out();

    cli.variables
        .insert("BROWSER", format!("node {PROVIDER}/person.mjs nobody %s"));
    cli.refused(&format!("login {url}"), "the issuer refused")
        .await;
    cli.refused("whoami", "tapestry login").await;

    // A page that calls the port with another state neither signs in nor ends the sign-in.
    cli.variables.insert("BROWSER", "true".into());
    let login = cli.start(&format!("login {url} --context work"));
    let shown = login.until_shows("code_challenge").await;
    let page = url::Url::parse(word_with(&shown, "code_challenge")).unwrap();
    let (_, callback) = page
        .query_pairs()
        .find(|(name, _)| name == "redirect_uri")
        .unwrap();
    let forged = reqwest::get(format!("{callback}?state=other&code=x"))
        .await
        .unwrap();
    assert_eq!(forged.status(), 400);
    act_as("operator", &[page.as_str()]).await;
    login
        .end()
        .await
        .expect(0, "as operator, in the context work");

    // Each of these renews, and a refresh token that was used twice would end the sign-in.
    let first_token = cli.ok("whoami --show-token").await;
    for me in join_all([(); 6].map(|()| cli.json("whoami"))).await {
        assert_eq!(me["roles"], json!(["admin"]));
    }
    let token = async || cli.ok("whoami --show-token").await;
    until("the token is a new one", token, |token| {
        *token != first_token
    })
    .await;

    let login = cli.start_on_terminal(&format!("login {url} --device --context phone"));
    let shown = login.until_shows("enter the code").await;
    let code = shown.split_whitespace().last().unwrap();
    act_as("developer", &[word_with(&shown, "/device"), code]).await;
    assert_eq!(login.end().await.status, 0);
    let me = cli.ok("whoami").await;
    assert!(
        me.contains("shop:editor") && me.contains("Namespace    shop"),
        "{me}"
    );

    // A copy of the file is of no use once its owner has signed out.
    let copy = cli.read(CONFIG);
    cli.ok("logout").await;
    cli.refused("whoami", "not signed in").await;
    assert_eq!(
        cli.json("whoami --context work").await["subject"],
        "operator"
    );
    cli.write(CONFIG, copy);
    let whoami = async || cli.run("whoami").await;
    let ended = until("the last token has ended", whoami, |ended| {
        ended.status != 0
    })
    .await;
    ended.expect(REFUSED, "cannot renew the sign-in");
}

#[tokio::test]
async fn contexts_are_private_and_the_environment_overrides_them() {
    let tapestry = api_only(&[]).await;
    let (url, token) = (&tapestry.url, &tapestry.token);
    let mut cli = Cli::signed_out();
    cli.refused(&format!("login {url}"), "--token -").await;
    cli.refused(&format!("login {url} --token wrong"), "not a signed JWT")
        .await;
    assert!(!cli.path(CONFIG).exists());
    for line in [format!("login {url} {token}"), format!("login {token}")] {
        let errors = cli.run(&line).await.err.to_lowercase();
        assert!(
            errors.contains("a token") && !errors.contains("eyj"),
            "{errors}"
        );
    }

    let mut login = cli.start_on_terminal(&format!("login {url} --context admin --token -"));
    login.until_shows("Token").await;
    cli.until_echo_is_off().await;
    login.type_in(&format!("{token}\n")).await;
    let shown = login.end().await.out;
    assert!(
        shown.contains("Signed in") && !shown.contains(token),
        "{shown}"
    );

    cli.write(
        "token.txt",
        format!("\u{feff}{}\r\n", tapestry.token_for(&["viewer"])),
    );
    cli.ok(&format!(
        "login {url}/api/v1/ --context viewer --token - <token.txt"
    ))
    .await;
    assert_eq!(cli.path(CONFIG).metadata().unwrap().mode() & 0o777, 0o600);
    assert_eq!(cli.json("whoami").await["subject"], "viewer");
    assert_eq!(cli.json("--context admin whoami").await["subject"], "admin");

    cli.ok("context admin -n shop").await;
    let listed = cli.ok("context").await;
    let words: Vec<_> = listed.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(words, ["admin", "yes", &format!("{url}/"), "shop", "token"]);
    assert_eq!(cli.ok("whoami --show-token").await, *token);

    cli.variables
        .insert("TAPESTRY_URL", "http://127.0.0.1:1".into());
    cli.refused("whoami", "not signed in to http://127.0.0.1:1")
        .await;

    // With both variables, the file is not even read.
    cli.write(CONFIG, format!("contexts: {token}"));
    assert!(!cli.refused("context", "config.yaml").await.contains(token));
    cli.variables.insert("TAPESTRY_URL", url.clone());
    cli.variables.insert("TAPESTRY_TOKEN", token.clone());
    for line in [
        "whoami",
        "whoami -o yaml",
        "--help",
        "login --help",
        "get --help",
    ] {
        assert!(!cli.ok(line).await.contains(token), "{line}");
    }
}

#[tokio::test]
async fn a_private_ca_can_be_named() {
    let tapestry = api_only(&[]).await;
    let cli = Cli::signed_out();
    // A certificate that signs itself, as openssl makes it.
    cli.script(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=tapestry \
         -addext subjectAltName=IP:127.0.0.1 -keyout tls.key -out tls.crt; cat tls.key tls.crt >both.pem",
    )
    .await;
    let address = format!("127.0.0.1:{}", free_port());
    let _server = Command::new(variable("TAPESTRY_BIN"))
        .args(["serve", "--listen", &address])
        .envs(&tapestry.variables)
        .env("TAPESTRY_TLS_CERT", cli.path("tls.crt"))
        .env("TAPESTRY_TLS_KEY", cli.path("tls.key"))
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .unwrap();

    let login = format!("login {address} --token {}", tapestry.token);
    let try_login = async || cli.run(&login).await;
    let answered = until("the server answers", try_login, |ended| {
        ended.status != NO_ANSWER
    })
    .await;
    answered.expect(REFUSED, "--ca-file");
    cli.refused(&format!("{login} --ca-file tls.key"), "no PEM certificate")
        .await;

    cli.ok(&format!("{login} --ca-file both.pem")).await;
    assert_eq!(cli.json("whoami").await["subject"], "admin");
    assert!(!cli.read(CONFIG).contains("PRIVATE KEY"));
}
