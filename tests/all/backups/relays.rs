//! TCP relays between a Job and MinIO, each with one kind of fault. Each function starts a relay
//! and returns its endpoint.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, copy, copy_bidirectional, sink},
    net::{TcpListener, TcpStream},
    sync::watch,
    time::{interval, timeout},
};

use crate::harness::variable;

/// Lets the first mebibyte of each connection's upload through, and the rest once `gate` is true.
pub async fn holding_uploads(gate: watch::Receiver<bool>) -> String {
    let (listener, endpoint) = listen().await;
    tokio::spawn(async move {
        while let Ok((agent, _)) = listener.accept().await {
            let mut gate = gate.clone();
            let (mut from_agent, mut to_agent) = agent.into_split();
            let (mut from_store, mut to_store) = connect_to_minio().await.into_split();

            tokio::spawn(async move { copy(&mut from_store, &mut to_agent).await });
            tokio::spawn(async move {
                let mut beginning = (&mut from_agent).take(1 << 20);
                copy(&mut beginning, &mut to_store).await.ok();
                gate.wait_for(|is_open| *is_open).await.ok();
                copy(&mut from_agent, &mut to_store).await
            });
        }
    });
    endpoint
}

/// Acts like a store that is down while `is_up` is false: it hangs up on every connection.
pub async fn switchable(is_up: watch::Receiver<bool>) -> String {
    let (listener, endpoint) = listen().await;
    tokio::spawn(async move {
        while let Ok((mut agent, _)) = listener.accept().await {
            let mut is_up = is_up.clone();
            tokio::spawn(async move {
                let mut store = connect_to_minio().await;
                tokio::select! {
                    biased;
                    _ = is_up.wait_for(|is_up| !is_up) => {}
                    _ = copy_bidirectional(&mut agent, &mut store) => {}
                }
            });
        }
    });
    endpoint
}

/// What the first line of a request has, if it is for a whole snapshot.
pub const SNAPSHOT: &str = ".db HTTP/";
/// The same, if it sends a part of a compressed one. The part that checks a store does not match.
pub const COMPRESSED_PART: &str = ".zst?partNumber=";

/// Holds each request that has `mark` until `gate` is true. The receiver says when it holds one.
pub async fn holding_requests(
    mark: &'static str,
    gate: watch::Receiver<bool>,
) -> (String, watch::Receiver<bool>) {
    let (listener, endpoint) = listen().await;
    let (holds, is_held) = watch::channel(false);
    tokio::spawn(async move {
        while let Ok((agent, _)) = listener.accept().await {
            let (mut gate, holds) = (gate.clone(), holds.clone());
            let (mut from_agent, mut to_agent) = agent.into_split();
            let (mut from_store, mut to_store) = connect_to_minio().await.into_split();
            tokio::spawn(async move { copy(&mut from_store, &mut to_agent).await });
            tokio::spawn(async move {
                let mut request = vec![0; 64 << 10];
                while let Ok(length @ 1..) = from_agent.read(&mut request).await {
                    if String::from_utf8_lossy(&request[..length]).contains(mark) {
                        holds.send_replace(true);
                        gate.wait_for(|is_open| *is_open).await.ok();
                    }
                    to_store.write_all(&request[..length]).await.ok();
                }
            });
        }
    });
    (endpoint, is_held)
}

/// Lets each connection send 20 KiB a second.
pub async fn slow_to_upload() -> String {
    let (listener, endpoint) = listen().await;
    tokio::spawn(async move {
        while let Ok((agent, _)) = listener.accept().await {
            let (mut from_agent, mut to_agent) = agent.into_split();
            let (mut from_store, mut to_store) = connect_to_minio().await.into_split();
            tokio::spawn(async move { copy(&mut from_store, &mut to_agent).await });
            tokio::spawn(async move {
                let mut ticks = interval(Duration::from_millis(250));
                let mut bytes = vec![0; 5 << 10];
                while let Ok(length @ 1..) = from_agent.read(&mut bytes).await {
                    to_store.write_all(&bytes[..length]).await.ok();
                    ticks.tick().await;
                }
            });
        }
    });
    endpoint
}

/// Keeps the first part of an upload from the store, and hangs up on it just over a minute later.
pub async fn losing_a_part_after_a_minute() -> String {
    let (listener, endpoint) = listen().await;
    let has_lost_one = Arc::new(AtomicBool::new(false));
    tokio::spawn(async move {
        while let Ok((agent, _)) = listener.accept().await {
            tokio::spawn(lose_first_part(agent, has_lost_one.clone()));
        }
    });
    endpoint
}

async fn lose_first_part(mut agent: TcpStream, has_lost_one: Arc<AtomicBool>) {
    let mut store = connect_to_minio().await;
    let (mut from_agent, mut to_agent) = agent.split();
    let (mut from_store, mut to_store) = store.split();

    let relay_until_first_part = async {
        let mut request = vec![0; 64 << 10];
        while let Ok(length @ 1..) = from_agent.read(&mut request).await {
            let is_part = String::from_utf8_lossy(&request[..length]).contains("partNumber=");
            if is_part && !has_lost_one.swap(true, Ordering::Relaxed) {
                return;
            }
            to_store.write_all(&request[..length]).await.ok();
        }
    };
    tokio::select! {
        _ = copy(&mut from_store, &mut to_agent) => return,
        () = relay_until_first_part => {}
    }

    // The store hangs up on a silent connection sooner than this, which the agent must not hear.
    let mut nowhere = sink();
    let swallowed = copy(&mut from_agent, &mut nowhere);
    timeout(Duration::from_secs(62), swallowed).await.ok();
}

/// Acts like a store that restarts: hangs up seven times, answers garbage once, and then works.
pub async fn restarting() -> String {
    let (listener, endpoint) = listen().await;
    tokio::spawn(async move {
        for _ in 0..7 {
            listener.accept().await.unwrap();
        }

        let (mut garbled, _) = listener.accept().await.unwrap();
        garbled.read_u8().await.unwrap();
        garbled.write_all(b"not HTTP\r\n\r\n").await.unwrap();

        relay_faithfully(listener).await;
    });
    endpoint
}

/// Stalls the first download after 8 KiB, breaks it just over a minute later, and then works.
pub async fn breaking_after_a_minute() -> String {
    let (listener, endpoint) = listen().await;
    tokio::spawn(async move {
        let (agent, _) = listener.accept().await.unwrap();
        stall_and_hang_up(agent).await;
        relay_faithfully(listener).await;
    });
    endpoint
}

async fn stall_and_hang_up(mut agent: TcpStream) {
    let mut store = connect_to_minio().await;
    let (mut from_agent, mut to_agent) = agent.split();
    let (from_store, mut to_store) = store.split();
    let mut beginning = from_store.take(8 << 10);

    let stalled = async {
        tokio::join!(
            copy(&mut from_agent, &mut to_store),
            copy(&mut beginning, &mut to_agent)
        )
    };
    let ended = timeout(Duration::from_secs(62), stalled).await;
    assert!(ended.is_err(), "the agent hung up first");
}

async fn relay_faithfully(listener: TcpListener) {
    while let Ok((mut agent, _)) = listener.accept().await {
        let mut store = connect_to_minio().await;
        tokio::spawn(async move { copy_bidirectional(&mut agent, &mut store).await });
    }
}

/// Listens at an address that pods can reach, and returns its URL too.
pub async fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("10.77.0.1:0").await.unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    (listener, endpoint)
}

async fn connect_to_minio() -> TcpStream {
    let address = variable("SANDBOX_S3_ENDPOINT").replace("http://", "");
    TcpStream::connect(address).await.unwrap()
}
