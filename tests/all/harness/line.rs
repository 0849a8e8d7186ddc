//! A TCP relay on loopback that a test can cut, so that one client loses a server which others still use.

use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
    sync::watch,
};
use tokio_util::task::AbortOnDropHandle;

pub struct Line {
    /// The server's URL through the relay.
    pub url: String,
    is_up: watch::Sender<bool>,
    _task: AbortOnDropHandle<()>,
}

impl Line {
    pub async fn to(server_url: &str) -> Self {
        let server = server_url.trim_start_matches("https://").to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("https://{}", listener.local_addr().unwrap());
        let (is_up, state) = watch::channel(true);
        let task = tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(client, server.clone(), state.clone()));
            }
        });
        Self {
            url,
            is_up,
            _task: AbortOnDropHandle::new(task),
        }
    }

    /// Closes every connection, and each new one at once.
    pub fn cut(&self) {
        self.is_up.send_replace(false);
    }

    pub fn mend(&self) {
        self.is_up.send_replace(true);
    }
}

async fn relay(mut client: TcpStream, server: String, mut is_up: watch::Receiver<bool>) {
    let pass_bytes = async {
        let mut server = TcpStream::connect(server).await?;
        copy_bidirectional(&mut client, &mut server).await
    };
    tokio::select! {
        biased;
        _ = is_up.wait_for(|is_up| !is_up) => {}
        _ = pass_bytes => {}
    }
}
