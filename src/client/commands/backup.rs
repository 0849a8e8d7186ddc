//! `backup`: takes one backup of a cluster now.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{
    client::{
        api::Request,
        change::{Change, ChangeOptions, DryRun},
        error::{Error, Result},
        names,
        resource::Typed,
        session::Session,
        terminal::say,
    },
    model::{
        backup::EtcdBackupSpec,
        backup_store::BackupStoreSpec,
        cluster::DeletionPolicy,
        kind::{Key, Kind},
        object::to_json,
        phase::Phase,
    },
};

#[derive(clap::Args)]
pub struct Backup {
    /// The cluster
    cluster: String,
    /// The backup's name. The default is the cluster's, with the time
    #[arg(long)]
    name: Option<String>,
    /// Keep it in this BackupStore
    #[arg(long, conflicts_with = "like")]
    store: Option<String>,
    /// Keep it where this backup or schedule does, encrypted alike. The default is the cluster's
    /// schedule, or else its newest backup, or else the only BackupStore
    #[arg(long, value_name = "BACKUP")]
    like: Option<String>,
    /// Test the backup by restoring it
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    dry_run: DryRun,
    #[command(flatten)]
    options: ChangeOptions,
}

impl Backup {
    pub async fn run(self, session: &Session) -> Result {
        let change = Change::begin(session, &self.options);
        let cluster = session.key(Kind::EtcdCluster, &self.cluster)?;
        // The server would take a backup of a mistyped name, and let it wait for that cluster.
        session.api.get(&cluster).await?;

        let mut spec = self.settings(session, &cluster).await?;
        spec["clusterName"] = cluster.name.clone().into();
        if self.verify {
            spec["verify"] = true.into();
        }

        let name = self.name.clone();
        let name = name.unwrap_or_else(|| names::dated(&cluster.name, Timestamp::now()));
        let key = Kind::EtcdBackup.key(&cluster.namespace, &name);
        let request = Request::create(&key, spec);
        if self.dry_run.is_set() {
            return change.rehearse(&key, request, "created").await;
        }
        change.make(&key, request, "created").await
    }

    /// A spec that says where the backup goes, and how.
    async fn settings(&self, session: &Session, cluster: &Key) -> Result<Value> {
        let api = &session.api;
        if let Some(store) = &self.store {
            return Ok(in_store(&session.key(Kind::BackupStore, store)?.name));
        }
        if let Some(like) = &self.like {
            let model = api.get(&session.key(Kind::EtcdBackup, like)?).await?;
            return Ok(like_that_of(&model.typed()?));
        }

        let backups = api.list_of_cluster(cluster).await?;
        if let Some(model) = choose_model(&backups) {
            say(format!(
                "It takes its store and encryption from {}",
                names::label(&model.resource.key)
            ));
            return Ok(like_that_of(model));
        }
        let request = Request::collection(Kind::BackupStore, None);
        let mut stores = api.list_resources(Kind::BackupStore, request).await?;
        // A tenant is shown no spec, and only the stores that it may use.
        stores.retain(|store| match store.typed::<BackupStoreSpec>() {
            Ok(store) => store.spec.allows(&cluster.namespace),
            Err(_) => true,
        });
        match stores.as_slice() {
            [only] => {
                say(format!("It is stored in {}", names::label(&only.key)));
                Ok(in_store(&only.key.name))
            }
            [] => Err(Error::refused(format!(
                "{cluster} has no backup to take the place from, and its namespace no BackupStore; \
                 apply an EtcdBackup that names a bucket, or use --like"
            ))),
            several => {
                let names: Vec<_> = several
                    .iter()
                    .map(|store| store.key.name.as_str())
                    .collect();
                Err(Error::refused(format!(
                    "choose with --store: {}",
                    names.join(", ")
                )))
            }
        }
    }
}

fn in_store(name: &str) -> Value {
    json!({"storeName": name, "compression": true})
}

fn like_that_of(model: &Typed<EtcdBackupSpec>) -> Value {
    to_json(&EtcdBackupSpec {
        deletion_policy: DeletionPolicy::Retain,
        ..model.spec.for_a_run()
    })
}

/// A schedule goes before a single backup, and among equals the one that worked last.
fn choose_model(backups: &[Typed<EtcdBackupSpec>]) -> Option<&Typed<EtcdBackupSpec>> {
    let usable = backups.iter().filter(|backup| {
        backup.spec.schedule.is_some() || backup.status.common.phase == Phase::Completed
    });
    usable.max_by_key(|backup| {
        let worked_at = backup
            .status
            .last_success_time
            .or(backup.status.completion_time);
        (backup.spec.schedule.is_some(), worked_at)
    })
}
