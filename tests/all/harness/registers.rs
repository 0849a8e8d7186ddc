//! Clients that read, write and compare-and-swap a few keys at random, and record each call. The checker
//! in `tests/linearizability` then says whether one copy of the data could have given their answers.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use etcd_client::{Client, Compare, CompareOp, Txn, TxnOp, TxnOpResponse};
use fastrand::Rng;
use parking_lot::Mutex;
use reqwest::RequestBuilder;
use serde::Serialize;
use serde_json::Value;
use tokio::{
    process::Command,
    task::JoinSet,
    time::{MissedTickBehavior, interval},
};

use super::{
    environment::{unique, variable},
    etcd_clients::connect,
    server::Tapestry,
    wait::until,
};

/// The keys are under this.
pub const REGISTERS: &str = "/registers/";
const KEYS: usize = 6;
const CLIENTS: usize = 4;
const CALL_EVERY: Duration = Duration::from_millis(100);
const MOST_CALLS: usize = 100_000;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Read,
    Write,
    Swap,
}

/// `tests/linearizability/history.go` explains the fields.
#[derive(Clone, Serialize)]
struct Call {
    client: usize,
    key: String,
    kind: Kind,
    value: String,
    expected: String,
    began: u128,
    answer: Option<Answer>,
}

#[derive(Clone, Serialize)]
struct Answer {
    at: u128,
    found: String,
    swapped: bool,
}

struct Recording {
    clock: Instant,
    calls: Mutex<Vec<Call>>,
}

/// Dropping it stops the clients.
pub struct Registers {
    recording: Arc<Recording>,
    clients: JoinSet<()>,
}

impl Registers {
    /// `owner` is the REST path of a cluster or a user. A client fetches its credentials anew after each
    /// failure, as an application would after a rotation.
    pub async fn start(tapestry: &Tapestry, owner: &str) -> Self {
        let recording = Arc::new(Recording {
            clock: Instant::now(),
            calls: Mutex::default(),
        });
        let path = format!("{owner}/credentials");
        let credentials = tapestry.read(&path).await;

        let mut clients = JoinSet::new();
        for number in 0..CLIENTS {
            let renewal = tapestry.request("GET", &path).bearer_auth(&tapestry.token);
            let client = keep_calling(number, credentials.clone(), renewal, recording.clone());
            clients.spawn(client);
        }
        let registers = Self { recording, clients };
        registers.until_each_key_is_seen().await;
        registers
    }

    async fn until_each_key_is_seen(&self) {
        let earlier = self.recording.calls.lock().len();
        let unseen = async || {
            let calls = self.recording.calls.lock();
            let is_seen = |key: &String| {
                let mut later = calls[earlier..].iter();
                later.any(|call| call.key == *key && call.answer.is_some())
            };
            (0..KEYS).map(key).filter(|key| !is_seen(key)).count()
        };
        until("each key has been answered for", unseen, |it| *it == 0).await;
    }

    /// Stops the clients, and checks their history. Returns how many calls it has, and how many of
    /// those were not answered.
    pub async fn check(mut self) -> (usize, usize) {
        self.until_each_key_is_seen().await;
        self.clients.shutdown().await;
        let mut calls = self.recording.calls.lock().clone();
        let (code, verdict) = run_checker(&calls).await;
        assert_eq!(code, Some(0), "{verdict}");

        make_one_read_stale(&mut calls);
        let (code, verdict) = run_checker(&calls).await;
        assert_eq!(code, Some(1), "a stale read was not noticed: {verdict}");

        let unanswered = calls.iter().filter(|call| call.answer.is_none());
        (calls.len(), unanswered.count())
    }
}

fn key(index: usize) -> String {
    format!("{REGISTERS}{index}")
}

async fn keep_calling(
    number: usize,
    mut credentials: Value,
    renewal: RequestBuilder,
    recording: Arc<Recording>,
) {
    let mut client = connect(&credentials).await;
    let mut random = Rng::with_seed(number as u64);
    let mut last_found = vec![String::new(); KEYS];
    let mut ticks = interval(CALL_EVERY);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);

    for count in 0..MOST_CALLS {
        ticks.tick().await;
        let index = random.usize(..KEYS);
        let call = Call {
            client: number,
            key: key(index),
            kind: random
                .choice([Kind::Read, Kind::Write, Kind::Swap])
                .unwrap(),
            value: format!("{number}-{count}"),
            expected: last_found[index].clone(),
            began: recording.clock.elapsed().as_nanos(),
            answer: None,
        };
        // It is on record before it is sent, since this task can be stopped while it waits.
        let place = {
            let mut calls = recording.calls.lock();
            calls.push(call.clone());
            calls.len() - 1
        };

        let Some((found, swapped)) = send(&mut client, &call).await else {
            credentials = renew(&renewal).await.unwrap_or(credentials);
            client = connect(&credentials).await;
            continue;
        };
        let at = recording.clock.elapsed().as_nanos();
        last_found[index].clone_from(&found);
        recording.calls.lock()[place].answer = Some(Answer { at, found, swapped });
    }
}

async fn renew(request: &RequestBuilder) -> Option<Value> {
    let reply = request.try_clone()?.send().await.ok()?;
    reply.error_for_status().ok()?.json().await.ok()
}

/// Gives what the key held before, and whether a swap took place.
async fn send(client: &mut Client, call: &Call) -> Option<(String, bool)> {
    let key = call.key.as_str();
    let get = || TxnOp::get(key, None);
    let put = TxnOp::put(key, call.value.as_str(), None);
    let transaction = match call.kind {
        Kind::Read => return Some((value_of(&client.get(key, None).await.ok()?), false)),
        Kind::Write => Txn::new().and_then([get(), put]),
        Kind::Swap => {
            let condition = match call.expected.as_str() {
                "" => Compare::version(key, CompareOp::Equal, 0),
                expected => Compare::value(key, CompareOp::Equal, expected),
            };
            let swap = Txn::new().when([condition]).and_then([get(), put]);
            swap.or_else([get()])
        }
    };

    let reply = client.txn(transaction).await.ok()?;
    let TxnOpResponse::Get(before) = reply.op_responses().remove(0) else {
        panic!("etcd answered a read with something else");
    };
    let swapped = call.kind == Kind::Swap && reply.succeeded();
    Some((value_of(&before), swapped))
}

fn value_of(reply: &etcd_client::GetResponse) -> String {
    let pair = reply.kvs().first();
    pair.map_or("", |pair| pair.value_str().unwrap()).into()
}

/// Has the last read find what a write replaced that had ended before the read began.
fn make_one_read_stale(calls: &mut [Call]) {
    let is_read = |call: &Call| call.kind == Kind::Read && call.answer.is_some();
    let mut reads = (0..calls.len()).rev().filter(|at| is_read(&calls[*at]));
    let with_older_value = |at: usize| {
        let read = &calls[at];
        let is_write = |call: &&Call| call.kind == Kind::Write && call.key == read.key;
        let answers = calls.iter().filter(is_write).flat_map(|call| &call.answer);
        let last = answers.rev().find(|answer| answer.at < read.began)?;
        Some((at, last.found.clone()))
    };
    let (at, older) = reads.find_map(with_older_value).unwrap();
    calls[at].answer.as_mut().unwrap().found = older;
}

/// The history stays with the sandbox's logs. Gives the checker's exit code, and what it said.
async fn run_checker(calls: &[Call]) -> (Option<i32>, String) {
    let state = variable("SANDBOX_STATE");
    let path = format!("{state}/log/{}.jsonl", unique("history-"));
    let line = |call| serde_json::to_string(call).unwrap() + "\n";
    std::fs::write(&path, String::from_iter(calls.iter().map(line))).unwrap();

    let mut checker = Command::new(variable("LINEARIZABILITY_CHECKER"));
    let output = checker.arg(&path).output().await.unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code(), format!("{path}: {said}"))
}
