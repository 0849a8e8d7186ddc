use crate::harness::*;

#[tokio::test]
async fn a_full_quota_is_repaired_where_it_can_be_and_reported_where_it_cannot() {
    let tapestry = Tapestry::start().await;
    let etcd = Etcd::create(
        &tapestry,
        "a",
        json!({"storage": {"size": "64Mi", "quota": "8Mi"}}),
    )
    .await;
    let writer = etcd.writer().await;
    // With Tapestry stopped, so that the alarm is there to be seen.
    let fill_up = async |key: fn() -> String| {
        let mut client = etcd.client().await;
        tapestry.stop().await;
        for _ in 0..1000 {
            if client
                .put(key(), vec![7; 200_000], None)
                .await
                .is_err_and(|error| error.to_string().contains("space exceeded"))
            {
                return tapestry.resume().await;
            }
        }
        panic!("the quota was never reached");
    };
    fill_up(|| "history".into()).await;
    tapestry
        .until("/events", "the alarm is ended", |events| {
            events.says("AlarmDisarmed")
        })
        .await;
    writer.check(&etcd).await;

    // The alarm goes by the file's size. If free pages were a tenth of that, there is room again, and it takes another round.
    let told = async |reason: &str| {
        tapestry
            .get("/events?pageSize=1000")
            .await
            .to_string()
            .matches(reason)
            .count()
    };
    let is_full = async || {
        let seen = tapestry.get(&etcd.path).await;
        seen.condition("Ready")["reason"] == "QuotaFull"
            && seen["status"]["alarms"] == json!(["NOSPACE"])
    };
    for round in 0.. {
        assert!(round < 3, "it never says that the quota is full");
        let disarmed = told("AlarmDisarmed").await;
        fill_up(|| unique("live/")).await;
        let look = async || (is_full().await, told("AlarmDisarmed").await);
        if until("the alarm is judged", look, |(is_full, now)| {
            *is_full || *now > disarmed
        })
        .await
        .0
        {
            break;
        }
    }
    let compactions = told("Compacting").await;
    throughout(6, "it does not loop", async || {
        told("Compacting").await == compactions
    })
    .await;
    assert_eq!(
        etcd.change(json!({"storage": {"quota": "40Mi"}})).await["alarms"],
        json!([])
    );
    writer.check(&etcd).await;

    etcd.act("defragment").await;
    let growth = etcd.begin(json!({"storage": {"size": "128Mi"}})).await;
    tapestry
        .until(&growth, "it waits for the storage driver", |seen| {
            seen.says("grow it to 128Mi")
        })
        .await;
    assert_eq!(
        etcd.owned("persistentvolumeclaims", "/spec/resources/requests/storage")
            .await,
        ["128Mi"; 3]
    );
    writer.check(&etcd).await;
}
