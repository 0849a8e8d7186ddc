//! What the recorder's parts share. No lock is held across a wait.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::{scrub::Checked, tape::Tape};
use crate::agent::{
    error::Error,
    log::{block::Encoding, folder::Folder},
    recording::{RecordingTask, Survey},
    storage::ObjectStorage,
    task::{SnapshotSource, Task},
};

/// How long any part waits after an error.
pub const RETRY_PAUSE: Duration = Duration::from_millis(500);

/// A task, ready for use.
pub struct Orders {
    pub folder: Folder,
    pub encoding: Encoding,
    /// With none, the store is only surveyed.
    pub members: Option<SnapshotSource>,
    pub recording: RecordingTask,
}

impl Orders {
    pub fn of(task: Task) -> Result<Self, Error> {
        Ok(Self {
            folder: Folder(ObjectStorage::open(&task)?),
            encoding: Encoding {
                compression: task.compression,
                recipient: task.recipient,
            },
            members: task.member,
            recording: task.recording.ok_or(Error::UnknownTask)?,
        })
    }

    pub fn cluster_id(&self) -> Option<&str> {
        self.members.as_ref()?.cluster_id.as_deref()
    }
}

/// The state of etcd's users and roles.
pub struct AuthReading {
    pub state: Option<String>,
    /// The runs that had ended when it was asked for. It says nothing against a later one.
    pub runs: String,
}

#[derive(Default)]
pub struct State {
    /// `None` until the recorder knows where to go on.
    pub tape: Option<Tape>,
    pub checked: Checked,
    pub auth: Option<AuthReading>,
    pub survey: Option<Survey>,
    /// The last error of each part, until it works again.
    pub watch_problem: Option<String>,
    pub write_problem: Option<String>,
    pub survey_problem: Option<String>,
}

pub struct Shared {
    orders: Mutex<Arc<Orders>>,
    pub state: Mutex<State>,
    /// Asks the writer not to wait for its interval.
    pub flush_now: Notify,
    /// The writer has taken revisions off the tape, or has stored them.
    pub written: Notify,
}

impl Shared {
    pub fn new(orders: Orders) -> Self {
        Self {
            orders: Mutex::new(Arc::new(orders)),
            state: Mutex::default(),
            flush_now: Notify::new(),
            written: Notify::new(),
        }
    }

    pub fn orders(&self) -> Arc<Orders> {
        self.orders.lock().clone()
    }

    pub fn set_orders(&self, orders: Orders) {
        *self.orders.lock() = Arc::new(orders);
    }

    /// `None` if there is no tape.
    pub fn with_tape<T>(&self, work: impl FnOnce(&mut Tape) -> T) -> Option<T> {
        self.state.lock().tape.as_mut().map(work)
    }

    /// Returns once all that has been received is in the store.
    pub async fn flush(&self) {
        self.hurry_writer_while(|tape| !tape.is_flushed()).await;
    }

    pub async fn wait_for_room(&self) {
        self.hurry_writer_while(|tape| tape.is_full()).await;
    }

    async fn hurry_writer_while(&self, holds: fn(&mut Tape) -> bool) {
        loop {
            let written = self.written.notified();
            if self.with_tape(holds) != Some(true) {
                return;
            }
            self.flush_now.notify_one();
            written.await;
        }
    }
}
