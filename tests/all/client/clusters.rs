//! A cluster's life, from the command line.

use std::os::unix::fs::MetadataExt;

use crate::{api::steps::api_only, harness::*};

#[tokio::test]
async fn a_cluster_is_made_used_changed_and_deleted() {
    let mut tapestry = Tapestry::with(&[("TAPESTRY_COMPONENTS", "api")]).await;
    let cli = tapestry.cli();
    let user = |name: &str, authentication: &str| {
        let spec = json!({"clusterName": "orders", "authentication": authentication, "grants": [grant("/carts/", "ReadWrite")]});
        etcd_manifest("EtcdUser", name, spec)
    };
    let spec = json!({"size": 1, "version": "3.5.30", "security": {"auth": {"enabled": true}}});
    let cluster = etcd_manifest("EtcdCluster", "orders", spec);
    cli.write(
        "shop.json",
        json!([
            user("carts", "Certificate"),
            user("typed", "Password"),
            cluster
        ])
        .to_string(),
    );

    // The wait outlasts a crash of the server. Until then it has no workers, so it cannot end sooner.
    let apply = cli.start("apply -f shop.json --wait");
    apply.until_shows("etcduser/typed created").await;
    tapestry.stop().await;
    apply.until_shows("trying again").await;
    tapestry.variables.remove("TAPESTRY_COMPONENTS");
    tapestry.resume().await;
    let applied = apply
        .end()
        .await
        .expect(0, "etcdcluster/orders: create succeeded");
    assert!(!applied.err.contains(['\x1b', '\r']), "{:?}", applied.err);
    assert_eq!(applied.out.lines().count(), 3);

    let etcd = Etcd::named(&tapestry, "orders");
    check_credentials(&cli, &etcd).await;
    let member = etcd.members().await.remove(0);
    let screen = cli.ok("status orders").await;
    for words in [
        &format!("{member}   Leader"),
        "of its quota",
        "end at",
        "backup orders",
    ] {
        assert!(screen.contains(words), "{words}: {screen}");
    }
    let log = cli.ok("logs orders --tail 3").await;
    assert_eq!(log.matches(&format!("[{member}] {{")).count(), 3, "{log}");
    let followed = cli.start(&format!("logs orders {member} --follow --tail 1"));
    followed.until_shows("{").await;
    cli.ok("defragment orders --wait").await;
    followed.until_shows("defragment").await;
    drop(followed);

    cli.ok("pause orders --wait").await;
    assert!(cli.ok("status orders").await.contains("resume orders"));
    cli.ok("resume orders --wait").await;
    cli.ok("rotate-ca orders --stage trust --wait").await;
    assert!(
        cli.ok("status orders")
            .await
            .contains("rotate-ca orders --stage switch")
    );
    cli.ok(&format!("upgrade orders v{} --wait", newest("3.5")))
        .await;
    etcd.check_all_members_run(&newest("3.5")).await;

    let scaled = cli.start_on_terminal("scale orders 3 --wait").end().await;
    assert_eq!(scaled.status, 0, "{}", scaled.out);
    assert!(
        scaled.out.contains("] 1 of 3 members") || scaled.out.contains("] 2 of 3 members"),
        "{}",
        scaled.out
    );
    cli.refused("replace orders nobody", &member).await;
    cli.ok(&format!("replace orders {member} --wait")).await;
    assert!(!etcd.members().await.contains(&member));
    cli.refused(&format!("discard orders {member}"), "destroys the volume")
        .await;
    cli.ok(&format!("discard orders {member} --yes --wait"))
        .await;

    let watch = cli.start("get etcd --watch");
    watch.until_shows("Running").await;
    cli.ok("delete -f shop.json --yes --wait").await;
    watch.until_shows("Deleted").await;
    assert_eq!(cli.ok("get all").await, "");
    assert!(
        cli.ok("history orders --limit 500")
            .await
            .contains("Formed")
    );
}

async fn check_credentials(cli: &Cli, etcd: &Etcd<'_>) {
    etcd.client().await;
    cli.write("my pki/tls.key", "an old key that anyone can read");
    let exports = cli.ok("credentials orders --dir 'my pki'").await;
    assert!(!exports.contains("PRIVATE"), "{exports}");
    assert_eq!(
        cli.path("my pki/tls.key").metadata().unwrap().mode() & 0o777,
        0o600
    );

    // One shell takes each in turn, and nothing of the earlier one stays in force.
    let output = cli.script(
        r#"as() { eval "$(tapestry credentials "$1" --dir "pki of $1")"; }
        as orders; etcdctl put /other root
        as typed; etcdctl put /carts/1 typed
        as user/carts; etcdctl get /carts/1 --print-value-only
        etcdctl put /other carts 2>/dev/null || echo denied
        tapestry rotate carts --wait >/dev/null
        etcdctl get /carts/1 2>/dev/null || echo locked out"#,
    );
    assert_eq!(output.await, "OK\nOK\ntyped\ndenied\nlocked out\n");
    cli.script("mkdir ca; openssl req -x509 -newkey ed25519 -nodes -subj /CN=own -keyout ca/tls.key -out ca/tls.crt").await;
    cli.refused("credentials orders --dir ca", "It will be overwritten")
        .await;
    cli.ok("credentials carts --dir 'pki of user/carts'").await;
    cli.ok("credentials carts --dir 'my pki'").await;

    let password = cli.read("pki of typed/password");
    assert!(
        !cli.ok("credentials typed --dir again")
            .await
            .contains(&password)
    );
}

#[tokio::test]
async fn a_choice_is_accepted_only_once_it_has_been_shown() {
    let tapestry = api_only(&[]).await;
    let cli = tapestry.cli();
    tapestry.order("etcdclusters/orders", json!({})).await;
    let status =
        json!({"choices": [{"id": "older-1", "description": "go on with the older data"}]});
    tapestry
        .sql(&format!("UPDATE resources SET status = '{status}'"))
        .await;

    cli.refused("accept orders other --yes", "older-1").await;
    cli.refused("accept orders older-1", "go on with the older data")
        .await;
    assert_eq!(
        cli.json("accept orders older-1 --yes").await["verb"],
        "accept"
    );
}
