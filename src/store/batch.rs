//! Lets calls that arrive while a statement is under way share the next one. A round trip to
//! Postgres, and above all a commit, costs more than all else in a request.
//!
//! A call that arrives alone waits for nobody, and no call is answered by a statement that began
//! before it. So a caller sees every write that was accepted before it asked, on any replica.

use std::{mem, sync::Arc, time::Duration};

use futures::{StreamExt, stream::FuturesUnordered};
use tokio::{
    sync::{mpsc, oneshot},
    task::yield_now,
    time::{Instant, sleep_until, timeout},
};

use super::error::{Error, Result};

const LARGEST_BATCH: usize = 256;
const STATEMENTS_AT_ONCE: usize = 2;
/// Fewer calls than this wait for the statement that is under way, but no longer than [`PATIENCE`].
const WORTH_A_SECOND_STATEMENT: usize = 16;
const PATIENCE: Duration = Duration::from_millis(10);
/// It ends a statement on a connection that hangs.
const DEADLINE: Duration = Duration::from_secs(5);

struct Call<Q, A> {
    question: Q,
    reply: oneshot::Sender<Result<A>>,
}

/// The way to the task that runs the shared statements for questions `Q` with answers `A`.
pub struct Batcher<Q, A>(mpsc::UnboundedSender<Call<Q, A>>);

impl<Q: Send + 'static, A: Send + 'static> Batcher<Q, A> {
    /// `run` gives one answer to each question, in their order.
    pub fn start<F>(run: impl Fn(Vec<Q>) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Vec<A>>> + Send,
    {
        Self::paced(Duration::ZERO, run)
    }

    /// The same, with at least `gap` between the beginnings of two statements. Under load, more calls
    /// then share each.
    pub fn paced<F>(gap: Duration, run: impl Fn(Vec<Q>) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Vec<A>>> + Send,
    {
        let (sender, calls) = mpsc::unbounded_channel();
        tokio::spawn(async move { serve(calls, gap, &run).await });
        Self(sender)
    }

    pub async fn ask(&self, question: Q) -> Result<A> {
        let (reply, answer) = oneshot::channel();
        // If the task has ended, the call is dropped, and waiting for its answer fails.
        self.0.send(Call { question, reply }).ok();
        answer.await.map_err(|_| sqlx::Error::PoolClosed)?
    }
}

async fn serve<Q, A, F>(
    mut calls: mpsc::UnboundedReceiver<Call<Q, A>>,
    gap: Duration,
    run: &impl Fn(Vec<Q>) -> F,
) where
    F: Future<Output = Result<Vec<A>>>,
{
    let mut under_way = FuturesUnordered::new();
    let mut waiting = Vec::new();
    let mut last_began: Option<Instant> = None;
    loop {
        let may_begin = !waiting.is_empty() && under_way.len() < STATEMENTS_AT_ONCE;
        let is_worth_it = under_way.is_empty() || waiting.len() >= WORTH_A_SECOND_STATEMENT;
        let pause = if is_worth_it { gap } else { gap + PATIENCE };
        let due = last_began.map(|began| began + pause);
        let due = due.filter(|due| *due > Instant::now());

        if may_begin && due.is_none() {
            // Requests that have arrived already get to join.
            yield_now().await;
            while waiting.len() < LARGEST_BATCH
                && let Ok(call) = calls.try_recv()
            {
                waiting.push(call);
            }
            under_way.push(answer(mem::take(&mut waiting), run));
            last_began = Some(Instant::now());
            continue;
        }

        let room = LARGEST_BATCH - waiting.len();
        tokio::select! {
            biased;
            Some(()) = under_way.next() => {}
            count = calls.recv_many(&mut waiting, room), if room > 0 => {
                if count == 0 {
                    return;
                }
            }
            () = sleep_until(due.unwrap_or_else(Instant::now)), if may_begin => {}
        }
    }
}

async fn answer<Q, A, F>(batch: Vec<Call<Q, A>>, run: &impl Fn(Vec<Q>) -> F)
where
    F: Future<Output = Result<Vec<A>>>,
{
    let awaited = batch.into_iter().filter(|call| !call.reply.is_closed());
    let (questions, replies): (Vec<_>, Vec<_>) =
        awaited.map(|call| (call.question, call.reply)).unzip();
    if questions.is_empty() {
        return;
    }

    let answers = timeout(DEADLINE, run(questions)).await;
    match answers.map_err(Error::TimedOut).flatten() {
        Ok(answers) => {
            for (reply, answer) in replies.into_iter().zip(answers) {
                reply.send(Ok(answer)).ok();
            }
        }
        Err(error) => {
            let error = Arc::new(error);
            for reply in replies {
                reply.send(Err(Error::Shared(error.clone()))).ok();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use futures::future::join_all;
    use tokio::sync::Notify;

    use super::*;

    async fn let_others_run(times: usize) {
        for _ in 0..times {
            yield_now().await;
        }
    }

    #[tokio::test]
    async fn calls_share_statements_and_none_gets_an_answer_from_before_it() {
        let begun = Arc::new(AtomicUsize::new(0));
        let counter = begun.clone();
        let batcher = Batcher::start(move |questions: Vec<usize>| {
            let statement = counter.fetch_add(1, SeqCst) + 1;
            async move {
                let_others_run(10).await;
                Ok(questions.into_iter().map(|it| (it, statement)).collect())
            }
        });

        let call = async |question: usize| {
            let_others_run(question).await;
            let begun_before = begun.load(SeqCst);
            let (answered, statement) = batcher.ask(question).await.unwrap();
            assert_eq!(answered, question);
            assert!(statement > begun_before);
        };
        join_all((0..100).map(call)).await;
        assert!((2..50).contains(&begun.load(SeqCst)), "{begun:?}");
    }

    #[tokio::test]
    async fn a_statement_that_hangs_holds_up_only_its_own_calls() {
        let has_begun = Arc::new(Notify::new());
        let announcer = has_begun.clone();
        let batcher = Batcher::start(move |questions: Vec<&'static str>| {
            announcer.notify_one();
            async move {
                if questions.contains(&"hangs") {
                    std::future::pending::<()>().await;
                }
                Ok(questions)
            }
        });

        let later = async {
            has_begun.notified().await;
            batcher.ask("works").await
        };
        tokio::select! {
            biased;
            _ = batcher.ask("hangs") => panic!("the later call waited for the deadline"),
            answer = later => assert_eq!(answer.unwrap(), "works"),
        }
    }
}
