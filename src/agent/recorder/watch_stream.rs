//! etcd's watch of every key, as a stream of whole revisions.
//!
//! A reply can have 1,000 revisions, of any size. Asked to, etcd cuts a large reply into fragments, which
//! bounds the recorder's memory, but for a delete of many keys takes it 30 times as long. So fragments
//! are asked for only after a reply has been too large. etcd-client hides the flag that marks them, so
//! the few messages are declared here.

use futures::{StreamExt, stream};
use http::uri::PathAndQuery;
use prost::Message;
use tokio::sync::oneshot;
use tonic::{Code, Request, Status, Streaming, client::Grpc, transport::Channel};
use tonic_prost::ProstCodec;

use crate::{
    agent::{
        error::Error,
        log::revision::{KeyValue, Revision},
        member::call,
    },
    dial::CallError,
};

/// A delete of 50,000 keys takes about 4.5 MB.
const LARGEST_WHOLE_REPLY: usize = 6 << 20;
const DELETE: i32 = 1;

#[derive(Message)]
struct WatchRequest {
    #[prost(message, tag = "1")]
    create: Option<CreateRequest>,
}

#[derive(Message)]
struct CreateRequest {
    #[prost(bytes, tag = "1")]
    key: Vec<u8>,
    #[prost(bytes, tag = "2")]
    range_end: Vec<u8>,
    #[prost(int64, tag = "3")]
    start_revision: i64,
    #[prost(bool, tag = "8")]
    fragment: bool,
}

/// Its header is left out: while a watch catches up, that is ahead of the events.
#[derive(Message)]
struct WatchResponse {
    #[prost(bool, tag = "4")]
    canceled: bool,
    #[prost(int64, tag = "5")]
    compact_revision: i64,
    #[prost(string, tag = "6")]
    cancel_reason: String,
    /// The rest of the reply follows.
    #[prost(bool, tag = "7")]
    fragment: bool,
    #[prost(message, repeated, tag = "11")]
    events: Vec<Event>,
}

#[derive(Message)]
struct Event {
    #[prost(int32, tag = "1")]
    kind: i32,
    #[prost(message, tag = "2")]
    pair: Option<KeyValue>,
}

pub enum Reply {
    /// They have no times yet.
    Revisions(Vec<Revision>),
    /// History begins at this revision now, and the watch has ended.
    Compacted(i64),
    /// The watch has ended, and must begin again with fragments.
    TooLarge,
}

pub struct WatchStream {
    replies: Streaming<WatchResponse>,
    /// The last revision of a fragment, which the next may add to.
    unfinished: Option<Revision>,
    /// Ends the requests when this is dropped. They would keep the watch and its connection alive.
    _keeps_open: oneshot::Sender<()>,
}

impl WatchStream {
    pub async fn open(
        channel: Channel,
        start_revision: i64,
        fragment: bool,
    ) -> Result<Self, Error> {
        let limit = if fragment {
            usize::MAX
        } else {
            LARGEST_WHOLE_REPLY
        };
        let mut grpc = Grpc::new(channel).max_decoding_message_size(limit);
        let create = CreateRequest {
            key: vec![0],
            range_end: vec![0],
            start_revision,
            fragment,
        };
        let (keeps_open, dropped) = oneshot::channel();
        let requests = stream::iter([WatchRequest {
            create: Some(create),
        }])
        .chain(stream::pending().take_until(dropped));
        let opening = async {
            grpc.ready()
                .await
                .map_err(|error| Status::from_error(error.into()))?;
            let path = PathAndQuery::from_static("/etcdserverpb.Watch/Watch");
            grpc.streaming(Request::new(requests), path, ProstCodec::default())
                .await
        };
        Ok(Self {
            replies: call(opening).await?.into_inner(),
            unfinished: None,
            _keeps_open: keeps_open,
        })
    }

    pub async fn next(&mut self) -> Result<Reply, Error> {
        let reply = match self.replies.message().await {
            Ok(Some(reply)) => reply,
            Ok(None) => return Err(Error::WatchEnded("the member is stopping".into())),
            Err(status) if status.code() == Code::OutOfRange => return Ok(Reply::TooLarge),
            Err(status) => return Err(Error::Etcd(CallError::from(status))),
        };
        if reply.compact_revision > 0 {
            return Ok(Reply::Compacted(reply.compact_revision));
        }
        if reply.canceled {
            return Err(Error::WatchEnded(reply.cancel_reason));
        }

        let mut revisions = Vec::from_iter(self.unfinished.take());
        for event in reply.events {
            let pair = event.pair.unwrap_or_default();
            let number = pair.mod_revision;
            let pair = if event.kind == DELETE {
                KeyValue::deleted(pair.key)
            } else {
                pair
            };
            match revisions.last_mut() {
                Some(last) if last.number == number => last.events.push(pair),
                _ => revisions.push(Revision {
                    number,
                    events: vec![pair],
                    ..Revision::default()
                }),
            }
        }
        if reply.fragment {
            self.unfinished = revisions.pop();
        }
        Ok(Reply::Revisions(revisions))
    }
}
