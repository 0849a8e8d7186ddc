//! Lets only a few of a tenant's syncs work on large resources at once.
//!
//! The bridge runs many syncs together, so that they share commits. But a sync holds about ten copies of
//! its resource, and a resource can have a mebibyte.

use tokio::sync::Semaphore;

use crate::model::shared_by_key::SharedByKey;

const AT_ONCE_PER_TENANT: usize = 2;

#[derive(Default)]
pub struct LargeSyncs(SharedByKey<String, Semaphore>);

impl LargeSyncs {
    /// Runs `sync` when it is its turn among those of the tenant.
    pub async fn in_turn<T>(&self, tenant: &str, sync: impl Future<Output = T>) -> T {
        let new_line = || Semaphore::new(AT_ONCE_PER_TENANT);
        let line = self.0.join(tenant.to_owned(), new_line);
        let _turn = line.acquire().await;
        sync.await
    }
}

#[cfg(test)]
mod tests {
    use std::future::{pending, ready};

    use futures::{FutureExt, poll};

    use super::*;

    #[tokio::test]
    async fn a_third_sync_waits_for_its_own_tenants_and_for_no_others() {
        let syncs = LargeSyncs::default();
        let mut first = syncs.in_turn("a", pending::<()>()).boxed();
        let mut second = syncs.in_turn("a", pending::<()>()).boxed();
        let mut third = syncs.in_turn("a", ready(())).boxed();
        assert!(poll!(&mut first).is_pending());
        assert!(poll!(&mut second).is_pending());
        assert!(poll!(&mut third).is_pending());

        assert!(poll!(syncs.in_turn("b", ready(())).boxed()).is_ready());

        drop(first);
        assert!(poll!(&mut third).is_ready());
    }
}
