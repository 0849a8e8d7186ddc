//! Holds a reply until the change feed moves. It uses no database connection while it waits.

use tokio::{sync::watch, time::sleep_until};
use tokio_util::sync::CancellationToken;

use crate::{
    api::{app::App, extract::checked::WaitUntil},
    store::feed::Cursor,
};

pub struct LongPoll<'a> {
    feed_end: watch::Receiver<Option<Cursor>>,
    until: WaitUntil,
    shutdown: &'a CancellationToken,
}

impl<'a> LongPoll<'a> {
    /// Call this before the first read, so that no change after that read is missed.
    pub fn start(app: &'a App, until: WaitUntil) -> Self {
        Self {
            feed_end: app.store.subscribe(),
            until,
            shutdown: &app.shutdown,
        }
    }

    /// True when the feed has moved, and false when the reply is due anyway.
    pub async fn wait_for_change(&mut self) -> bool {
        tokio::select! {
            biased;
            () = sleep_until(self.until.0) => false,
            () = self.shutdown.cancelled() => false,
            changed = self.feed_end.changed() => changed.is_ok(),
        }
    }
}
