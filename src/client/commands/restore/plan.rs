//! Works out a restore's spec from the arguments and from what exists. No I/O.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::arguments::Restore;
use crate::{
    client::{
        backups::{Backup, newest_good},
        error::{Error, Result},
        format, loss,
        resource::{Typed, read},
    },
    model::{
        cluster::EtcdClusterSpec,
        kind::Key,
        object::to_json,
        recovery::{Goal, LeasePolicy, RecoveryTarget},
        restore::{EtcdRestoreSpec, RestoreType},
    },
};

pub struct Observed {
    pub key: Key,
    pub cluster: Option<Typed<EtcdClusterSpec>>,
    /// The one that `--from` names, or else all of the cluster's.
    pub backups: Vec<Backup>,
    /// The one that `--undo` names.
    pub undone: Option<Typed<EtcdRestoreSpec>>,
    /// With `--store`, for a cluster that is gone: the etcd version of what is stored.
    pub stored_version: Option<String>,
}

pub struct Plan {
    pub spec: EtcdRestoreSpec,
    /// It stands beside the spec as JSON, since the type would fill in every default.
    template: Option<Value>,
    /// Where the data comes from, in words.
    pub source: String,
}

pub fn plan(arguments: &Restore, observed: &Observed, now: Timestamp) -> Result<Plan> {
    let restore_type = match (&arguments.new_name, &observed.cluster) {
        _ if !arguments.prefixes.is_empty() => RestoreType::Merge,
        (None, Some(_)) => RestoreType::Replace,
        _ => RestoreType::New,
    };
    let mut spec = EtcdRestoreSpec {
        cluster_name: arguments
            .new_name
            .clone()
            .unwrap_or(observed.key.name.clone()),
        restore_type,
        backup_name: None,
        location: None,
        claim_name: claim(arguments, observed)?,
        identity_secret: arguments.identity_secret.clone(),
        skip_hash_check: None,
        allow_revision_rollback: arguments.allow_revision_rollback,
        cluster_template: None,
        target: target(arguments),
        prefixes: (restore_type == RestoreType::Merge).then(|| arguments.prefixes.clone()),
        leases: arguments.drop_leases.then_some(LeasePolicy::Drop),
        dry_run: None,
    };

    let mut backup = None;
    if let Some(store) = &arguments.store {
        let object = stored_object(arguments, &observed.key, &spec)?;
        spec.location = Some(read(&json!({"storeName": store, "object": object}))?);
    } else if spec.claim_name.is_none() {
        let chosen = choose_backup(arguments, observed, &spec)?;
        check_fits(chosen, arguments, observed, &spec)?;
        spec.backup_name = Some(chosen.name().into());
        backup = Some(chosen);
    }

    let mut template = None;
    if restore_type == RestoreType::New {
        template = template_of(arguments, observed, backup);
    } else if arguments.size.is_some() || arguments.etcd_version.is_some() {
        return Err(Error::refused(
            "--size and --version are for a new cluster; add --as NAME",
        ));
    }

    let mut source = loss::restore::source_of(&spec);
    if let Some(status) = backup.map(|backup| &backup.status)
        && let Some(taken_at) = status.completion_time.or(status.last_success_time)
        && spec.target.is_none()
    {
        source += &format!(", of {}", format::time_and_distance(taken_at, now));
    }
    if let Some(backup) = backup.filter(|backup| backup.spec.cluster_name != observed.key.name) {
        source += &format!(
            ", which is of another cluster, {}",
            backup.spec.cluster_name
        );
    }
    Ok(Plan {
        spec,
        template,
        source,
    })
}

fn target(arguments: &Restore) -> Option<RecoveryTarget> {
    let mut target = RecoveryTarget {
        timeline: arguments.timeline.clone(),
        ..RecoveryTarget::default()
    };
    match arguments.to.or(arguments.revision.map(Goal::Revision))? {
        Goal::Time(time) => target.time = Some(time),
        Goal::Revision(revision) => target.revision = Some(revision),
        Goal::Latest => target.latest = Some(true),
    }
    Some(target)
}

fn claim(arguments: &Restore, observed: &Observed) -> Result<Option<String>> {
    let key = &observed.key;
    if arguments.survivor {
        let cluster = observed.cluster.as_ref();
        let survivor = cluster.and_then(|cluster| cluster.status.survivor.clone());
        let message = format!("{key} has no survivor, which a cluster has only without quorum");
        return survivor.map(Some).ok_or(Error::refused(message));
    }
    let Some(undone) = &observed.undone else {
        return Ok(arguments.claim.clone());
    };
    match &undone.status.undo_claim {
        Some(claim) if undone.spec.cluster_name == key.name => Ok(Some(claim.clone())),
        _ => Err(Error::refused(format!(
            "{} did not replace the data of {key}, so there is nothing to undo",
            undone.resource.key
        ))),
    }
}

fn stored_object(arguments: &Restore, cluster: &Key, spec: &EtcdRestoreSpec) -> Result<String> {
    match (&arguments.object, &spec.target) {
        (Some(object), _) => Ok(object.clone()),
        (None, Some(_)) => Ok(format!("{}/{}", cluster.namespace, cluster.name)),
        (None, None) => Err(Error::refused(
            "--store needs --object or --to; `get objects STORE` and `get windows STORE` list them",
        )),
    }
}

fn choose_backup<'a>(
    arguments: &Restore,
    observed: &'a Observed,
    spec: &EtcdRestoreSpec,
) -> Result<&'a Backup> {
    let key = &observed.key;
    let chosen = if arguments.from.is_some() {
        observed.backups.first()
    } else if spec.target.is_some() {
        return continuous_schedule(observed);
    } else {
        let cluster = observed.cluster.as_ref();
        newest_good(&observed.backups, cluster.map(|cluster| &cluster.status))
    };
    chosen.ok_or_else(|| {
        Error::refused(format!(
            "{key} has no good backup; name a source, such as with --from"
        ))
    })
}

fn check_fits(
    backup: &Backup,
    arguments: &Restore,
    observed: &Observed,
    spec: &EtcdRestoreSpec,
) -> Result {
    let Backup {
        resource,
        spec: backup,
        ..
    } = backup;
    if spec.target.is_some() && backup.continuous.is_none() {
        return Err(Error::refused(format!(
            "{} is not continuous, so it has only its own moment",
            resource.key
        )));
    }
    // Most likely the cluster's name is mistyped.
    let is_of_another = backup.cluster_name != observed.key.name;
    if is_of_another && observed.cluster.is_none() && arguments.new_name.is_none() {
        return Err(Error::refused(format!(
            "{} was not found, and the backup is of {other}; to make a new cluster of it, use \
             `restore {other} --as NAME`",
            observed.key,
            other = backup.cluster_name
        )));
    }
    Ok(())
}

fn continuous_schedule(observed: &Observed) -> Result<&Backup> {
    let key = &observed.key;
    let backups = observed.backups.iter();
    let mut schedules: Vec<_> = backups
        .filter(|backup| backup.spec.continuous.is_some())
        .collect();
    let has_windows = |schedule: &&Backup| schedule.status.windows.iter().flatten().count() > 0;
    if schedules.iter().any(has_windows) {
        schedules.retain(has_windows);
    }
    match schedules.as_slice() {
        [only] => Ok(only),
        [] => Err(Error::refused(format!(
            "{key} has no continuous backup, so it cannot go to a point of your choice; \
             restore one backup with --from"
        ))),
        several => {
            let names: Vec<_> = several.iter().map(|schedule| schedule.name()).collect();
            Err(Error::refused(format!(
                "choose with --from: {}",
                names.join(", ")
            )))
        }
    }
}

/// A copy is like its original, but is not paused or protected, and takes none of its addresses.
/// What is left out gets the namespace's defaults. With no template at all, the server also takes
/// the backup's version.
fn template_of(arguments: &Restore, observed: &Observed, backup: Option<&Backup>) -> Option<Value> {
    let mut template = match &observed.cluster {
        Some(original) => to_json(&EtcdClusterSpec {
            service: None,
            paused: false,
            deletion_protection: false,
            ..original.spec.clone()
        }),
        None => {
            let of_backup = backup.and_then(|backup| backup.status.etcd_version.as_ref());
            let version = observed.stored_version.as_ref().or(of_backup);
            let has_flags = arguments.size.is_some() || arguments.etcd_version.is_some();
            if !has_flags && observed.stored_version.is_none() {
                return None;
            }
            json!({"version": version})
        }
    };
    if let Some(size) = arguments.size {
        template["size"] = size.into();
    }
    if let Some(version) = &arguments.etcd_version {
        template["version"] = version.trim_start_matches('v').into();
    }
    Some(template)
}

impl Plan {
    /// The spec as it is sent.
    pub fn body(&self) -> Value {
        let mut spec = to_json(&self.spec);
        spec["clusterTemplate"] = json!(self.template);
        to_json(&spec)
    }
}
