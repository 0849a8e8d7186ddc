//! Makes the call that a plan names. A slow one goes on in the background, and the plan names it again
//! to take its result.

use tokio::time::Instant;

use super::{
    background::{Background, Polled},
    cache::ObservationCache,
    etcd_call::EtcdCall,
    etcd_calls::{CallOutcome, CallUnderWay, EtcdCallError, FailedCall, make_call},
    pass::Pass,
};

pub async fn apply_call(
    pass: &Pass<'_>,
    cache: &ObservationCache,
    call: &EtcdCall,
) -> Result<CallOutcome, EtcdCallError> {
    let key = pass.cluster.key();
    let leader = pass.view().leader().map(|leader| leader.name.clone());
    let work = make_call(
        cache.connections(&key),
        call.clone(),
        pass.names.clone(),
        leader,
        pass.view().database_bytes(),
    );
    if !call.is_slow() {
        return work.await;
    }

    let recent_failure = cache.with_background(&key, |background| {
        let failed = background.failed_call.as_ref()?;
        (failed.call == *call && Instant::now() < failed.retry_at).then(|| failed.error.clone())
    });
    if let Some(error) = recent_failure {
        return Err(EtcdCallError::FailedBefore(error));
    }

    let polled = match cache.with_background(&key, |background| background.call.take()) {
        Some(under_way) if under_way.call == *call => {
            let polled = under_way.work.poll().await;
            if let Polled::Ended(Some(Err(error))) = &polled {
                let failed = FailedCall::new(call, error);
                cache.with_background(&key, |background| background.failed_call = Some(failed));
            }
            polled
        }
        _ => Background::start(work).await,
    };
    match polled {
        Polled::Ended(result) => result.unwrap_or(Ok(CallOutcome::TryAgain)),
        Polled::Running(work) => {
            let under_way = CallUnderWay {
                call: call.clone(),
                work,
            };
            cache.with_background(&key, |background| background.call = Some(under_way));
            Ok(CallOutcome::TryAgain)
        }
    }
}
