//! `restore`: brings a backup, a moment or a volume back.

mod arguments;
mod plan;
#[cfg(test)]
mod tests;

use http::Method;
use jiff::Timestamp;

pub use self::arguments::Restore;
use self::plan::{Observed, Plan};
use crate::{
    client::{
        api::Request,
        change::{Change, ChangeOptions},
        error::{Error, Result},
        format::{self, Columns},
        loss, names,
        resource::Typed,
        session::Session,
        terminal::{print, say},
    },
    model::{
        inventory::StoredSnapshot,
        kind::{Key, Kind},
        operation::{Operation, OperationState},
        restore::{EtcdRestoreSpec, EtcdRestoreStatus, RestoreType},
    },
};

impl Restore {
    pub async fn run(self, session: &Session) -> Result {
        let options = ChangeOptions {
            wait: self.options.wait || self.dry_run.is_set(),
            ..self.options.clone()
        };
        let change = Change::begin(session, &options);
        let observed = self.observe(session).await?;
        let plan = plan::plan(&self, &observed, Timestamp::now())?;

        let name = self.name.clone();
        let name = name.unwrap_or_else(|| names::dated(&plan.spec.cluster_name, Timestamp::now()));
        let key = Kind::EtcdRestore.key(&session.namespace, &name);
        let request = Request::create(&key, plan.body());
        // Nobody is asked about a restore that the server would refuse.
        session.api.send(&request.clone().validate_only()).await?;

        if self.dry_run.is_set() {
            let cluster = &plan.spec.cluster_name;
            say(format!(
                "A dry run, which changes nothing, of restoring {cluster} from {}",
                plan.source
            ));
            return dry_run(&change, plan).await;
        }

        let loss = loss::restore::of(&key.namespace, &plan.spec, &plan.source);
        if loss.is_none() {
            say(format!(
                "This makes the cluster {} from {}.",
                plan.spec.cluster_name, plan.source
            ));
        }

        change.confirm(loss.as_slice())?;
        change.make(&key, request, "created").await?;
        if options.waits() {
            say_outcome(session, &key, &plan).await;
        }
        Ok(())
    }

    async fn observe(&self, session: &Session) -> Result<Observed> {
        let api = &session.api;
        let key = session.key(Kind::EtcdCluster, &self.cluster)?;
        let cluster = api
            .find(&key)
            .await?
            .map(|found| found.typed())
            .transpose()?;
        let backups = match &self.from {
            Some(name) => vec![
                api.get(&session.key(Kind::EtcdBackup, name)?)
                    .await?
                    .typed()?,
            ],
            None => api.list_of_cluster(&key).await?,
        };
        let mut undone = None;
        if let Some(name) = &self.undo {
            undone = Some(
                api.get(&session.key(Kind::EtcdRestore, name)?)
                    .await?
                    .typed()?,
            );
        }
        let mut stored_version = None;
        if let Some(store) = &self.store
            && cluster.is_none()
        {
            stored_version = self.stored_version(session, store, &key).await?;
        }
        Ok(Observed {
            key,
            cluster,
            backups,
            undone,
            stored_version,
        })
    }

    /// That of `--object`, or else of the cluster's newest snapshot in the store.
    async fn stored_version(
        &self,
        session: &Session,
        store: &str,
        cluster: &Key,
    ) -> Result<Option<String>> {
        let request = Request::at(&[
            "namespaces",
            &cluster.namespace,
            "backupstores",
            store,
            "objects",
        ]);
        let request = request.with("clusterName", &cluster.name);
        let snapshots: Vec<StoredSnapshot> = session.api.list(request, usize::MAX).await?.items;
        let chosen = snapshots.into_iter().max_by_key(|snapshot| {
            let is_named = self.object.as_ref() == Some(&snapshot.location.object);
            (is_named, snapshot.created_at)
        });
        Ok(chosen.map(|snapshot| snapshot.etcd_version))
    }
}

/// The restore has succeeded, so a failure to say more about it is none of the command's.
async fn say_outcome(session: &Session, key: &Key, plan: &Plan) {
    let Ok(restore) = read_restore(session, key).await else {
        return;
    };
    if plan.spec.restore_type == RestoreType::Replace && restore.status.undo_claim.is_some() {
        let (program, cluster) = (session.program(), &plan.spec.cluster_name);
        say(format!(
            "To undo it: {program} restore {cluster} --undo {}",
            key.name
        ));
    }
}

async fn read_restore(session: &Session, key: &Key) -> Result<Typed<EtcdRestoreSpec>> {
    session.api.get(key).await?.typed()
}

/// The server's dry run is a restore of its own, which is deleted once it has reported.
async fn dry_run(change: &Change<'_>, mut plan: Plan) -> Result {
    if plan.spec.claim_name.is_some() {
        say(
            "The request is valid. Only a real restore finds out whether the claim exists and can be read.",
        );
        return Ok(());
    }
    let session = change.session;
    let name = names::dated(&format!("dry-{}", plan.spec.cluster_name), Timestamp::now());
    let key = &Kind::EtcdRestore.key(&session.namespace, &name);
    plan.spec.dry_run = Some(true);
    let operation = session
        .api
        .fetch(&Request::create(key, plan.body()))
        .await?;

    let left_behind = |error: Error| {
        let (program, label) = (session.program(), names::label(key));
        error.and(format!(
            "the dry run is left; to remove it: {program} delete {label}"
        ))
    };
    let ended = change.follow(operation).await.map_err(left_behind)?;
    let restore = read_restore(session, key).await.map_err(left_behind)?;
    let report = match change.options.syntax() {
        Some(syntax) => syntax.document(&restore.resource.json["status"]),
        None => describe(&restore.status),
    };
    if ended.state == OperationState::Succeeded || restore.status.windows.is_some() {
        print(report)?;
    }

    let delete = Request::resource(key).method(Method::DELETE);
    let deletion: Operation = session.api.fetch(&delete).await.map_err(left_behind)?;
    // Its name is then free for the real restore.
    change.follow_quietly(deletion).await.map_err(left_behind)?;
    change.judge(&ended)
}

fn describe(status: &EtcdRestoreStatus) -> String {
    let mut rows = Vec::new();
    let mut add = |name: &str, value: String| rows.push(vec![name.to_owned(), value]);
    if let Some(reached) = &status.reached {
        add("Reaches", reached.to_string());
    }
    if let Some(keys) = status.keys {
        add(
            "Missing",
            format!("{} keys, which would come back", keys.missing),
        );
        add(
            "Different",
            format!("{} keys, which would be overwritten", keys.different),
        );
        add("Unchanged", format!("{} keys", keys.unchanged));
    }
    for window in status.windows.iter().flatten() {
        add("Window", format::window(window));
    }
    Columns::default().lay_out(&rows)
}
