//! Works out a restore's spec from the arguments and from what exists. No I/O.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::arguments::Restore;
use crate::{
    client::{
        error::{Error, Result},
        format, loss,
        resource::{Typed, read},
    },
    model::{
        backup::EtcdBackupSpec,
        cluster::EtcdClusterSpec,
        kind::Key,
        object::to_json,
        phase::Phase,
        recovery::{Goal, LeasePolicy, RecoveryTarget},
        restore::{EtcdRestoreSpec, RestoreType},
    },
};

type Backup = Typed<EtcdBackupSpec>;

pub struct Observed {
    pub key: Key,
    pub cluster: Option<Typed<EtcdClusterSpec>>,
    /// The one that `--from` names, or else all of the cluster's.
    pub backups: Vec<Backup>,
    /// The one that `--undo` names.
    pub undone: Option<Typed<EtcdRestoreSpec>>,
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

    let mut source = loss::source_of(&spec);
    if let Some(status) = backup.map(|backup| &backup.status)
        && let Some(taken_at) = status.completion_time.or(status.last_success_time)
        && spec.target.is_none()
    {
        source += &format!(", of {}", format::time_and_distance(taken_at, now));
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
    let mut backups = observed.backups.iter();
    let key = &observed.key;
    let chosen = if arguments.from.is_some() {
        backups.next()
    } else if spec.target.is_some() {
        return continuous_schedule(observed);
    } else if let Some(cluster) = &observed.cluster {
        // This one is known to be of this cluster's data, and not of an earlier one of its name.
        backups.find(|backup| Some(backup.name()) == cluster.status.last_backup.as_deref())
    } else {
        let good = backups.filter(|backup| backup.status.common.phase == Phase::Completed);
        good.max_by_key(|backup| backup.status.completion_time)
    };
    chosen.ok_or_else(|| {
        Error::refused(format!(
            "{key} has no good backup; name a source, such as with --from"
        ))
    })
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
        None if arguments.size.is_none() && arguments.etcd_version.is_none() => return None,
        None => json!({"version": backup.and_then(|backup| backup.status.etcd_version.as_ref())}),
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

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::model::kind::Kind;

    #[derive(Parser)]
    struct Line {
        #[command(flatten)]
        restore: Restore,
    }

    fn observed() -> Observed {
        let backup = |name, mut spec: Value, status| {
            json_patch::merge(
                &mut spec,
                &json!({"clusterName": "orders", "storeName": "main"}),
            );
            Typed::sample(name, spec, status)
        };
        let completed = |time| json!({"phase": "Completed", "completionTime": time});
        let spec = json!({"size": 5, "paused": true, "service": {"type": "NodePort"}});
        Observed {
            key: Kind::EtcdCluster.key("shop", "orders"),
            cluster: Some(Typed::sample("orders", spec, json!({"lastBackup": "own"}))),
            backups: vec![
                backup("own", json!({}), completed("2026-01-01T00:00:00Z")),
                backup(
                    "of-a-namesake",
                    json!({}),
                    completed("2026-02-01T00:00:00Z"),
                ),
                backup(
                    "nightly",
                    json!({"schedule": "@daily", "continuous": {}}),
                    json!({}),
                ),
            ],
            undone: None,
        }
    }

    fn spec(flags: &str, observed: &Observed) -> Result<Value> {
        let line = Line::parse_from(format!("restore orders {flags}").split_whitespace());
        Ok(plan(&line.restore, observed, Timestamp::UNIX_EPOCH)?.body())
    }

    #[test]
    fn the_flags_choose_the_type_and_the_source() {
        for (flags, restore_type, pointer, source) in [
            ("", "Replace", "/backupName", "own"),
            ("--to latest", "Replace", "/backupName", "nightly"),
            (
                "--revision 7 --prefix /a",
                "Merge",
                "/backupName",
                "nightly",
            ),
            ("--claim old --as copy", "New", "/claimName", "old"),
            (
                "--store main --to latest",
                "Replace",
                "/location/object",
                "shop/orders",
            ),
        ] {
            let spec = spec(flags, &observed()).unwrap();
            assert_eq!(spec["restoreType"], restore_type, "{flags}");
            assert_eq!(spec.pointer(pointer).unwrap(), source, "{flags}");
        }
        for flags in ["--survivor", "--size 1", "--store main"] {
            assert!(spec(flags, &observed()).is_err(), "{flags}");
        }
    }

    #[test]
    fn a_new_cluster_is_like_the_original_if_there_is_one() {
        let template = &spec("--as copy", &observed()).unwrap()["clusterTemplate"];
        assert_eq!(
            (&template["size"], &template["paused"]),
            (&json!(5), &json!(false))
        );
        assert!(template["service"].is_null());

        let gone = Observed {
            cluster: None,
            ..observed()
        };
        assert!(spec("", &gone).unwrap()["clusterTemplate"].is_null());
        assert_eq!(
            spec("--size 1", &gone).unwrap()["clusterTemplate"],
            json!({"size": 1})
        );
    }
}
