//! A transfer that outlasts the five minutes which a new member has to start.

use crate::{etcd::slow_links::behind_a_slow_link, harness::*};

#[tokio::test]
async fn a_new_member_is_kept_for_as_long_as_the_database_arrives() {
    let tapestry = Tapestry::start().await;
    let etcd = behind_a_slow_link(&tapestry, &newest("3.5"), 600).await;
    let growth = etcd.begin(json!({"size": 3})).await;
    tapestry
        .until_mentions(&growth, "is receiving the leader's database")
        .await;
    let members = etcd.members().await;

    for minutes in [2, 4, 6] {
        tapestry
            .until_mentions(&growth, &format!("({minutes} min so far)"))
            .await;
    }
    let cluster = tapestry.get(&etcd.path).await;
    assert_ne!(cluster.condition("Stalled")["status"], "True", "{cluster}");

    etcd.limit_bandwidth(0).await;
    tapestry.succeeded(&growth).await;
    let grown = etcd.members().await;
    assert!(
        members.iter().all(|member| grown.contains(member)),
        "{members:?} {grown:?}"
    );
}
