//! `get`, `history` and `completions`.

use crate::{api::steps::api_only, harness::*};

async fn order(tapestry: &Tapestry, namespace: &str, name: &str, team: &str) {
    let body = json!({"metadata": {"labels": {"team": team}}, "spec": {"size": 1}});
    let path = format!("/namespaces/{namespace}/etcdclusters/{name}");
    tapestry.submit("PUT", &path, body).await;
}

fn column(table: &str, index: usize) -> Vec<&str> {
    let cells = table.lines().map(|line| line.split_whitespace().nth(index));
    cells.map(Option::unwrap).collect()
}

#[tokio::test]
async fn get_lists_every_kind_in_every_form() {
    let tapestry = api_only(&[]).await;
    let cli = tapestry.cli();
    let (own, other) = (&tapestry.namespace, &format!("{}-b", tapestry.prefix));
    order(&tapestry, own, "carts", "shop").await;
    order(&tapestry, own, "orders", "sales").await;
    order(&tapestry, other, "far", "shop").await;
    tapestry
        .submit("PUT", "secrets/s3", json!({"stringData": {"a": "hunter2"}}))
        .await;

    for word in [
        "etcd",
        "etcdcluster",
        "etcdclusters",
        "clusters",
        "EtcdCluster",
    ] {
        let table = cli.ok(&format!("get {word}")).await;
        assert_eq!(column(&table, 0), ["NAME", "carts", "orders"]);
    }
    let table = cli.ok("get etcd -A -l team=shop -o wide").await;
    assert_eq!(column(&table, 1), ["NAME", "carts", "far"]);
    assert_eq!(column(&table, 8), ["ORIGIN", "api", "api"]);
    assert_eq!(
        cli.ok("get all -o name").await,
        "etcdcluster/carts\netcdcluster/orders\nsecret/s3"
    );
    assert_eq!(
        column(&cli.ok("get secrets -A --no-headers").await, 1),
        ["s3"]
    );

    let orders = tapestry.read("etcdclusters/orders").await;
    assert_eq!(cli.json("get etcd orders").await, orders);
    assert_eq!(cli.json("get etcd").await["items"][1], orders);
    let yaml = cli.ok("get etcdcluster/orders -o yaml").await;
    assert_eq!(serde_saphyr::from_str::<Value>(&yaml).unwrap(), orders);

    for word in ["cb", "backups", "restores", "users", "stores", "policies"] {
        assert_eq!(
            cli.run(&format!("get {word}"))
                .await
                .expect(0, "There are none")
                .out,
            ""
        );
    }
    assert_eq!(
        cli.ok("get namespaces -o name").await,
        format!("{own}\n{other}")
    );
    assert!(cli.ok("get usage").await.contains("clusters"));
    assert_eq!(cli.json("get operations").await["items"].list().len(), 3);
    cli.refused("get etcd nothing -o json", "was not found")
        .await;
    cli.refused("get etcd ..", "is not a name").await;
    cli.refused("get deployments", "the kinds are").await;

    let tenant = Cli::of(
        &tapestry.url,
        &tapestry.token_for(&[&format!("{other}:viewer")]),
    );
    assert_eq!(tenant.ok("get etcd -A -o name").await, "etcdcluster/far");
    tenant
        .refused(&format!("scale far 3 -n {other}"), "editor")
        .await;

    cli.ok("scale orders --replicas 3").await;
    let history = cli.ok("history orders --since 1h").await;
    assert_eq!(column(&history, 3), ["WHAT", "create", "update"]);
    assert!(history.contains("size 1 → 3"), "{history}");
    assert_eq!(cli.json("history --limit 2").await["items"].list().len(), 2);
}

#[tokio::test]
async fn a_watch_prints_each_change_across_a_restart_and_ends_with_its_reader() {
    let tapestry = api_only(&[]).await;
    let cli = tapestry.cli();
    let namespace = &tapestry.namespace;
    order(&tapestry, namespace, "first", "shop").await;
    let watch = cli.start_on_terminal("get etcd -l team=shop --watch");
    let piped = cli.start("get etcd -w -o name > >(head -n 1)");
    watch.until_shows("first").await;
    piped.until_shows("etcdcluster/first").await;

    order(&tapestry, namespace, "unselected", "sales").await;
    tapestry.kill();
    watch.until_shows("trying again").await;
    tapestry.resume().await;
    order(&tapestry, namespace, "second", "shop").await;
    let shown = watch.until_shows("second").await;
    assert_eq!(shown.matches("first").count(), 1, "{shown}");
    assert!(!shown.contains("unselected"), "{shown}");
    assert_eq!(piped.end().await.status, 0);
}

#[tokio::test]
async fn completions_are_for_three_shells() {
    let cli = Cli::signed_out();
    let offered = cli.script(
        r#"source <(tapestry completions bash)
        set +u
        COMP_WORDS=(tapestry restore --pre) COMP_CWORD=2
        _tapestry tapestry --pre restore
        echo "${COMPREPLY[@]}""#,
    );
    assert_eq!(offered.await, "--prefix\n");
    assert!(
        cli.ok("completions zsh")
            .await
            .starts_with("#compdef tapestry")
    );
    assert!(cli.ok("completions fish").await.contains("-l prefix"));
}
