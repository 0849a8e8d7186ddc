//! Asks etcd for the state of its users and roles. They make no revision, so the log has none of
//! their changes, and a change calls for a new base. etcd-client lacks this call.

use http::uri::PathAndQuery;
use prost::Message;
use tonic::{Code, Request, Status, client::Grpc, transport::Channel};
use tonic_prost::ProstCodec;

use crate::dial::CallError;

#[derive(Message)]
struct AuthStatus {
    #[prost(bool, tag = "2")]
    enabled: bool,
    #[prost(uint64, tag = "3")]
    revision: u64,
}

/// A text that changes whenever a user, a password or a role does. etcd 3.4 gives none.
pub async fn auth_state(channel: Channel) -> Result<Option<String>, CallError> {
    match ask(channel).await {
        Ok(AuthStatus { enabled, revision }) => {
            let switch = if enabled { "on" } else { "off" };
            Ok(Some(format!("{switch}/{revision}")))
        }
        Err(status) if status.code() == Code::Unimplemented => Ok(None),
        Err(status) => Err(status.into()),
    }
}

async fn ask(channel: Channel) -> Result<AuthStatus, Status> {
    let mut grpc = Grpc::new(channel);
    let ready = grpc.ready().await;
    ready.map_err(|error| Status::from_error(error.into()))?;
    let path = PathAndQuery::from_static("/etcdserverpb.Auth/AuthStatus");
    let answer = grpc.unary(Request::new(()), path, ProstCodec::default());
    Ok(answer.await?.into_inner())
}
