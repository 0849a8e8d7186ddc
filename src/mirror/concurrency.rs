//! Bounds how many nodes are mirrored at once, for one binding and for all together.
//!
//! Each request under way needs a connection of its own to the host, which costs a handshake and about
//! 60 KiB. So many bindings that start together must not each bring their full number.

use std::sync::Arc;

use tokio::sync::Semaphore;

/// All bindings together get so many times the share of one, so a large one leaves room for the rest.
const SHARES_IN_ALL: usize = 2;

#[derive(Clone)]
pub struct Concurrency {
    pub per_binding: usize,
    turns: Arc<Semaphore>,
}

impl Concurrency {
    pub fn new(per_binding: usize) -> Self {
        let in_all = per_binding.saturating_mul(SHARES_IN_ALL);
        Self {
            per_binding,
            turns: Arc::new(Semaphore::new(in_all.min(Semaphore::MAX_PERMITS))),
        }
    }

    /// Starts `sync` when it is its turn. A sync calls only the host, so no bound cluster can hold a turn.
    pub(super) async fn in_turn<F: Future>(&self, sync: impl FnOnce() -> F) -> F::Output {
        let _turn = self.turns.acquire().await;
        // Boxed, or each sync that waits would carry room for it.
        Box::pin(sync()).await
    }
}

#[cfg(test)]
mod tests {
    use std::future::{pending, ready};

    use futures::{FutureExt, poll};

    use super::*;

    #[tokio::test]
    async fn a_third_bindings_sync_waits_until_one_of_the_others_has_ended() {
        let concurrency = Concurrency::new(1);
        let of_third_binding = concurrency.clone();
        let mut first = concurrency.in_turn(pending::<()>).boxed();
        let mut second = concurrency.in_turn(pending::<()>).boxed();
        let mut third = of_third_binding.in_turn(|| ready(())).boxed();
        assert!(poll!(&mut first).is_pending());
        assert!(poll!(&mut second).is_pending());
        assert!(poll!(&mut third).is_pending());

        drop(first);
        assert!(poll!(&mut third).is_ready());
    }

    #[tokio::test]
    async fn the_largest_setting_works() {
        let concurrency = Concurrency::new(usize::MAX);
        assert_eq!(concurrency.in_turn(|| ready(1)).await, 1);
    }
}
