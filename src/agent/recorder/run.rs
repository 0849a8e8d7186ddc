//! The `record` step: runs the recorder's parts until it is told to stop.

use std::{fs, io, path::Path, thread, time::Duration};

use tokio::{
    runtime::{Builder, Runtime},
    time::{interval, timeout},
};

use super::{
    reporter,
    shared::{Orders, Shared},
    surveyor, watcher, writer,
};
use crate::{
    agent::{error::Error, task::Task},
    signals,
};

const READ_TASK_EVERY: Duration = Duration::from_millis(500);
/// A write is dated up to this much later for it.
const NAP: Duration = Duration::from_millis(5);
/// Less than the pod's grace period.
const LAST_FLUSH_TIMEOUT: Duration = Duration::from_secs(4);

/// etcd sends each write as a message of its own. To be woken for each would cost more than all the rest,
/// and etcd would pay for the waking. So the one thread naps before it waits, and then reads many at once.
pub fn runtime() -> io::Result<Runtime> {
    Builder::new_current_thread()
        .on_thread_park(|| thread::sleep(NAP))
        .enable_all()
        .build()
}

pub async fn record(task_file: &Path) -> Result<(), Error> {
    let json = fs::read(task_file).map_err(Error::ReadTask)?;
    let shared = Shared::new(Orders::of(Task::parse(&json)?)?);
    let stop = signals::terminate()?;

    let writing = writer::run(&shared);
    tokio::pin!(writing);
    tokio::select! {
        () = stop => {}
        error = follow_task(task_file, json, &shared) => return Err(error),
        () = &mut writing => {}
        () = watcher::run(&shared) => {}
        () = surveyor::run(&shared) => {}
        () = reporter::run(&shared) => {}
    }

    // What is not stored in time is still in etcd's history, for the next recorder.
    let flushed = timeout(LAST_FLUSH_TIMEOUT, shared.flush());
    tokio::select! {
        _ = flushed => {}
        () = writing => {}
    }
    Ok(())
}

/// Takes up new keys, certificates and members. A task that cannot be used ends the recorder, so that
/// its pod says why.
async fn follow_task(file: &Path, mut in_force: Vec<u8>, shared: &Shared) -> Error {
    let mut ticks = interval(READ_TASK_EVERY);
    loop {
        ticks.tick().await;
        // The kubelet swaps the file, so one read can fail.
        let Ok(json) = fs::read(file) else { continue };
        if json == in_force {
            continue;
        }
        match Task::parse(&json).and_then(Orders::of) {
            Ok(orders) => shared.set_orders(orders),
            Err(error) => return error,
        }
        in_force = json;
    }
}
