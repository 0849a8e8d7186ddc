//! Sends the person to the issuer in a browser, and takes the answer on a port of loopback.

use std::net::Ipv4Addr;

use axum::{Router, extract::Query, http::StatusCode, routing::get};
use serde::Deserialize;
use tokio::{net::TcpListener, sync::mpsc};
use url::Url;

use super::{
    discovery::Discovery,
    issuer::{Issuer, Tokens},
};
use crate::client::{
    error::{Error, Result},
    terminal::say,
};

const CALLBACK_PATH: &str = "/callback";

#[derive(Deserialize)]
struct Callback {
    state: Option<String>,
    code: Option<String>,
    error: Option<String>,
    error_description: Option<String>,
}

/// With the `port` 0, any free one is taken.
pub async fn sign_in(
    issuer: &Issuer<'_>,
    discovery: &Discovery,
    scopes: &[String],
    port: u16,
) -> Result<Tokens> {
    let cannot_listen = |error| Error::refused(error).at(format!("cannot listen on port {port}"));
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
    let listener = listener.map_err(cannot_listen)?;
    let address = listener.local_addr().map_err(cannot_listen)?;
    let redirect =
        Url::parse(&format!("http://{address}{CALLBACK_PATH}")).map_err(Error::refused)?;

    let authorization = issuer.authorize(discovery, scopes, redirect)?;
    say(
        "Sign in at this address, in a browser on this machine. With no browser here, use --device.",
    );
    say(&authorization.url);
    let url = authorization.url.to_string();
    // A browser in the terminal does not return until it is closed.
    std::thread::spawn(move || webbrowser::open(&url));

    let callback = receive(listener, authorization.state.clone()).await?;
    match callback.code {
        Some(code) => issuer.exchange(authorization, code).await,
        None => {
            let cause = callback.error_description.or(callback.error);
            let cause = cause.unwrap_or("it gave no code".into());
            Err(Error::refused(cause).at("the issuer refused"))
        }
    }
}

/// Any page can call the port, so a call with another `state` is turned away, and ends nothing.
async fn receive(listener: TcpListener, state: String) -> Result<Callback> {
    let (sender, mut receiver) = mpsc::channel(1);
    let answer = async move |Query(callback): Query<Callback>| {
        if callback.state != Some(state) {
            return (StatusCode::BAD_REQUEST, "This belongs to another sign-in.");
        }
        sender.try_send(callback).ok();
        (
            StatusCode::OK,
            "You can close this page, and go back to the terminal.",
        )
    };
    let router = Router::new().route(CALLBACK_PATH, get(answer));
    tokio::spawn(axum::serve(listener, router).into_future());

    let callback = receiver.recv().await;
    callback.ok_or_else(|| Error::failed("the port for the browser's answer has closed"))
}
