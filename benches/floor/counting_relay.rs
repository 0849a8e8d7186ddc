//! Counts the requests that a store gets.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, copy},
    net::{TcpListener, TcpStream},
};

use crate::harness::variable;

/// A relay to MinIO. Gives its endpoint, and the kind of each request so far.
pub async fn counting_relay() -> (String, Arc<Mutex<Vec<&'static str>>>) {
    let listener = TcpListener::bind("10.77.0.1:0").await.unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    let requests = Arc::new(Mutex::new(Vec::new()));
    let counted = requests.clone();
    tokio::spawn(async move {
        while let Ok((agent, _)) = listener.accept().await {
            tokio::spawn(relay(agent, counted.clone()));
        }
    });
    (endpoint, requests)
}

async fn relay(agent: TcpStream, requests: Arc<Mutex<Vec<&'static str>>>) {
    let minio = variable("SANDBOX_S3_ENDPOINT").replace("http://", "");
    let (mut from_agent, mut to_agent) = agent.into_split();
    let (mut from_store, mut to_store) = TcpStream::connect(minio).await.unwrap().into_split();
    tokio::spawn(async move { copy(&mut from_store, &mut to_agent).await });

    let mut bytes = vec![0; 64 << 10];
    while let Ok(length @ 1..) = from_agent.read(&mut bytes).await {
        let text = String::from_utf8_lossy(&bytes[..length]);
        let is_listing = text.contains("list-type=2");
        let kind = ["PUT", "GET"]
            .into_iter()
            .find(|method| text.starts_with(method));
        requests
            .lock()
            .extend(kind.map(|kind| if is_listing { "LIST" } else { kind }));
        to_store.write_all(&bytes[..length]).await.ok();
    }
}
