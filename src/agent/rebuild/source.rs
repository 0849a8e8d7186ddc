//! Finds a way to a target in the store, and takes it.
//!
//! The store changes meanwhile: segments are packed, and bases expire. An object that is gone or
//! damaged is set aside, and another way is looked for.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    path::Path,
    time::Duration,
};

use jiff::{SignedDuration, Timestamp};
use tokio::time::sleep;

use super::{
    keyspace::Keyspace,
    replay::{Failure, Replay},
    spool::Spool,
};
use crate::{
    agent::{
        download::{Download, download},
        error::Error,
        log::{
            catalog::Catalog,
            choice::{Choice, choose},
            folder::{Folder, ManifestCache},
        },
        storage::ObjectStorage,
        task::Task,
    },
    model::recovery::{Goal, ReachedPoint, RecoveryTarget},
};

/// Each try can download a base again.
const MOST_TRIES: usize = 10;
/// A recorder that is at work says so in the store more often than this.
const RECORDER_SILENCE: SignedDuration = SignedDuration::from_secs(45);
const POLL_INTERVAL: Duration = Duration::from_secs(1);

pub struct Rebuilt {
    pub keyspace: Keyspace,
    pub reached: ReachedPoint,
}

/// The keys of a task's snapshot, or of its point in time. `scratch` is a folder for its files.
pub async fn from_task(task: &Task, scratch: &Path) -> Result<Rebuilt, Error> {
    let storage = ObjectStorage::open(task)?;
    if let Some(target) = &task.recovery {
        let source = Source {
            folder: Folder(storage),
            identity: task.identity.as_deref(),
            scratch,
            is_in_job: true,
        };
        return source.rebuild(target).await;
    }

    let keyspace = open_snapshot(&storage, &Download::of(task), scratch).await?;
    let reached = ReachedPoint {
        revision: keyspace.revision,
        ..ReachedPoint::default()
    };
    Ok(Rebuilt { keyspace, reached })
}

/// Its two files lose their names at once, so they are gone when the keyspace is.
async fn open_snapshot(
    storage: &ObjectStorage,
    how: &Download<'_>,
    scratch: &Path,
) -> Result<Keyspace, Error> {
    let (base, spool) = (scratch.join("base.db"), scratch.join("spool"));
    download(storage, how, &base).await?;
    let spool_file = File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(true)
        .open(&spool)?;
    let keyspace = Keyspace::open(&base, Spool::new(spool_file, how.identity));
    fs::remove_file(base)?;
    fs::remove_file(spool)?;
    keyspace
}

pub struct Source<'a> {
    pub folder: Folder,
    pub identity: Option<&'a str>,
    pub scratch: &'a Path,
    /// A Job waits for a target of a moment ago that has not been stored yet.
    pub is_in_job: bool,
}

impl Source<'_> {
    pub async fn rebuild(&self, target: &RecoveryTarget) -> Result<Rebuilt, Error> {
        let goal = target.goal().ok_or(Error::UnknownTask)?;
        let began_at = Timestamp::now();
        let mut manifests = ManifestCache::default();
        let mut bad = BTreeSet::new();
        let mut causes = Vec::new();
        let mut has_looked_twice = false;

        while bad.len() < MOST_TRIES {
            let mut catalog = self.folder.catalog(&mut manifests).await?;
            catalog.set_aside(|file| bad.contains(file));
            let choice = match choose(&catalog, goal, target.timeline.as_deref()) {
                Ok(choice) => choice,
                Err(_)
                    if self.is_in_job
                        && may_yet_arrive(&catalog, goal, began_at, Timestamp::now()) =>
                {
                    sleep(POLL_INTERVAL).await;
                    continue;
                }
                // A listing takes time, and can miss both a new pack and the segments that it replaces.
                Err(_) if !has_looked_twice => {
                    has_looked_twice = true;
                    continue;
                }
                Err(why) => {
                    causes.insert(0, why);
                    break;
                }
            };
            match self.follow(&choice, goal).await {
                Ok(rebuilt) => return Ok(rebuilt),
                Err(Failure { file, error }) if error.is_about_the_object() => {
                    causes.push(match error {
                        Error::Damaged(damage) => format!("{file} is damaged: {damage}"),
                        _ => format!("{file} is gone"),
                    });
                    bad.insert(file);
                }
                Err(failure) => return Err(failure.error),
            }
        }
        Err(Error::Unreachable(causes.join(". ")))
    }

    async fn follow(&self, choice: &Choice<'_>, goal: Goal) -> Result<Rebuilt, Failure> {
        let of_base = |error| Failure {
            file: choice.base.file.clone(),
            error,
        };
        let base = self.folder.0.inside(&choice.base.file).map_err(of_base)?;
        let how = Download {
            identity: self.identity,
            sha256: Some(&choice.base.sha256),
            skips_hash_check: false,
        };
        let mut keyspace = open_snapshot(&base, &how, self.scratch)
            .await
            .map_err(of_base)?;

        let replay = Replay {
            folder: &self.folder,
            identity: self.identity,
            choice,
            until: match goal {
                Goal::Time(time) => Some(time),
                Goal::Revision(_) | Goal::Latest => None,
            },
        };
        let reached = replay.apply_to(&mut keyspace).await?;
        Ok(Rebuilt { keyspace, reached })
    }
}

/// Whether a recorder is at work, and has yet to store what was there when the restore began.
fn may_yet_arrive(catalog: &Catalog, goal: Goal, began_at: Timestamp, now: Timestamp) -> bool {
    let Some(timeline) = catalog
        .timelines
        .iter()
        .max_by_key(|timeline| timeline.end_time())
    else {
        return false;
    };
    let stored_until = timeline.end_time();
    let is_ahead = match goal {
        Goal::Time(time) => stored_until < time && time <= began_at,
        Goal::Revision(revision) => timeline.end_revision() < revision && stored_until < began_at,
        Goal::Latest => false,
    };
    is_ahead && now.duration_since(stored_until) < RECORDER_SILENCE
}
