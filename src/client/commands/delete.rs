//! `delete`. Nothing is deleted until the server has checked every delete, and the person has agreed.

use std::{cmp::Reverse, collections::BTreeSet, path::PathBuf};

use http::Method;
use jiff::Timestamp;

use super::get::KindWord;
use crate::{
    client::{
        api::{Api, Request},
        change::{Change, ChangeOptions, DryRun},
        error::{Error, Result},
        loss, manifests, names,
        resource::Resource,
        session::Session,
        terminal::say,
    },
    model::{
        kind::{Key, Kind},
        operation::{Operation, Verb},
        problem_code::ProblemCode,
    },
};

#[derive(clap::Args)]
pub struct Delete {
    /// KIND NAME…, or KIND/NAME…
    #[arg(value_name = "KIND", value_parser = KindWord { offers_listings: false }, hide_possible_values = true)]
    #[arg(required_unless_present = "paths", conflicts_with = "paths")]
    words: Vec<String>,
    /// Delete what these manifests make: a file, a folder, or - for standard input
    #[arg(short = 'f', long = "filename", value_name = "PATH", num_args = 1..)]
    paths: Vec<PathBuf>,
    /// Read the folders in a folder too
    #[arg(short = 'R', long, requires = "paths")]
    recursive: bool,
    /// Pass over what does not exist
    #[arg(long)]
    ignore_not_found: bool,
    #[command(flatten)]
    dry_run: DryRun,
    #[command(flatten)]
    options: ChangeOptions,
}

/// A resource to delete, and the manifest that names it, if one does.
struct Named {
    key: Key,
    place: Option<String>,
}

impl Delete {
    pub async fn run(self, session: &Session) -> Result {
        let mut named = self.named(session)?;
        named.sort_by_key(|one| (Reverse(manifests::rank(one.key.kind)), one.key.clone()));
        named.dedup_by(|one, other| one.key == other.key);

        let change = Change::begin(session, &self.options);
        let resources = self.check_all(&session.api, &named).await?;
        let losses = losses(&session.api, &resources).await?;
        if self.dry_run.is_set() {
            losses.iter().for_each(say);
            let mut keys = resources.iter().map(|resource| &resource.key);
            return keys.try_for_each(|key| change.report(key, "deleted (dry run)"));
        }

        change.confirm(&losses)?;
        let mut operations = Vec::new();
        for of_kind in resources.chunk_by(|one, next| one.key.kind == next.key.kind) {
            // A backup needs its Secret to prune its object, and a binding must host no cluster.
            if !operations.is_empty() {
                change.wait_for(std::mem::take(&mut operations)).await?;
            }
            for resource in of_kind {
                operations.push(delete(&session.api, resource).await?);
                change.report(&resource.key, "is being deleted")?;
            }
        }
        change.finish(operations).await
    }

    fn named(&self, session: &Session) -> Result<Vec<Named>> {
        if !self.paths.is_empty() {
            let manifests = manifests::read(session, &self.paths, self.recursive)?.into_iter();
            let named = manifests.map(|manifest| Named {
                key: manifest.key,
                place: Some(manifest.place),
            });
            return Ok(named.collect());
        }
        let keys = names::keys(&self.words, &session.namespace)?;
        if keys.is_empty() {
            return Err(Error::refused(
                "name what to delete, as in `delete cluster orders`",
            ));
        }
        Ok(keys
            .into_iter()
            .map(|key| Named { key, place: None })
            .collect())
    }

    async fn check_all(&self, api: &Api, named: &[Named]) -> Result<Vec<Resource>> {
        let mut resources = Vec::new();
        let mut errors = Vec::new();
        for Named { key, place } in named {
            match check(api, key, &resources).await {
                Ok(resource) => resources.push(resource),
                Err(error) if self.ignore_not_found && error.has_code(ProblemCode::NotFound) => {
                    check_is_absent(api, key).await?;
                    say(format!("{key} does not exist"));
                }
                Err(error) if !error.is_about_the_request() => return Err(error),
                Err(error) => errors.push(match place {
                    Some(place) => error.at(place),
                    None => error,
                }),
            }
        }
        Error::all(errors)?;
        Ok(resources)
    }
}

/// A mistyped URL, and a namespace that the caller has no role in, are "not found" too.
async fn check_is_absent(api: &Api, key: &Key) -> Result {
    let list = Request::collection(key.kind, Some(&key.namespace));
    api.send(&list.with("pageSize", 1)).await?;
    let delete = Request::resource(key).method(Method::DELETE);
    match api.send(&delete.validate_only()).await {
        Err(error) if error.has_code(ProblemCode::NotFound) => Ok(()),
        Err(error) => Err(error),
        Ok(_) => Err(Error::refused(format!(
            "{key} has just been made; try again"
        ))),
    }
}

async fn losses(api: &Api, resources: &[Resource]) -> Result<Vec<String>> {
    let deleted: BTreeSet<&Key> = resources.iter().map(|resource| &resource.key).collect();
    let mut losses = Vec::new();
    for resource in resources.iter().filter(|one| !one.is_being_deleted()) {
        let mut backups = Vec::new();
        if resource.key.kind == Kind::EtcdCluster {
            backups = api.list_of_cluster(&resource.key).await?;
            backups.retain(|backup| !deleted.contains(&backup.resource.key));
        }
        losses.extend(loss::delete::of(resource, &backups, Timestamp::now()));
    }
    Ok(losses)
}

/// `earlier` are those that will be gone by the time that this one is deleted.
async fn check(api: &Api, key: &Key, earlier: &[Resource]) -> Result<Resource> {
    let resource = api.get(key).await?;
    let may_be_freed = earlier.iter().any(|user| uses(user, key));
    match api.send(&request(&resource).validate_only()).await {
        Err(error) if error.has_code(ProblemCode::Deleting) => Ok(resource),
        Err(error) if error.has_code(ProblemCode::InUse) && may_be_freed => Ok(resource),
        outcome => outcome.map(|_| resource),
    }
}

fn uses(user: &Resource, key: &Key) -> bool {
    let spec = &user.json["spec"];
    match key.kind {
        Kind::ClusterBinding => spec["placement"]["clusterBinding"] == key.name,
        Kind::BackupStore => spec["backup"]["storeName"] == key.name,
        _ => false,
    }
}

/// What the person was told holds only for the resource as it was read.
fn request(resource: &Resource) -> Request {
    let request = Request::resource(&resource.key).method(Method::DELETE);
    request.if_match(resource.etag.clone())
}

/// A delete that is under way already is joined.
async fn delete(api: &Api, resource: &Resource) -> Result<Operation> {
    if resource.is_being_deleted() {
        let mut operations = api.recent_operations(&resource.key).await?.into_iter();
        if let Some(operation) = operations.find(|operation| operation.verb == Verb::Delete) {
            return Ok(operation);
        }
    }
    let sent = api.fetch(&request(resource)).await;
    sent.map_err(|error| error.at(names::label(&resource.key)))
}
