//! Work that may outlast the pass which began it, so that the cluster is healed and reported on meanwhile.

use std::time::Duration;

use tokio::time::{Instant, timeout};
use tokio_util::task::AbortOnDropHandle;

/// Most such work is quick, and is best taken up by the same pass.
const PATIENCE: Duration = Duration::from_secs(2);

/// Dropping it stops the work.
pub struct Background<T> {
    task: AbortOnDropHandle<T>,
    began_at: Instant,
}

pub enum Polled<T> {
    /// With `None` if the work panicked.
    Ended(Option<T>),
    Running(Background<T>),
}

impl<T: Send + 'static> Background<T> {
    /// Begins the work, and waits a little for it.
    pub async fn start(work: impl Future<Output = T> + Send + 'static) -> Polled<T> {
        let began_at = Instant::now();
        let mut task = AbortOnDropHandle::new(tokio::spawn(work));
        match timeout(PATIENCE, &mut task).await {
            Ok(result) => Polled::Ended(result.ok()),
            Err(_) => Polled::Running(Self { task, began_at }),
        }
    }

    pub fn is_running(&self) -> bool {
        !self.task.is_finished()
    }

    pub fn age(&self) -> Duration {
        self.began_at.elapsed()
    }

    /// Does not wait.
    pub async fn poll(self) -> Polled<T> {
        if self.is_running() {
            return Polled::Running(self);
        }
        Polled::Ended(self.task.await.ok())
    }
}
