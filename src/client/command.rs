//! The client's subcommands. The doc comments on them are the text of `--help`.

use super::{
    commands::{
        actions::{Part, RotateCa, Subject},
        apply::{Apply, Diff},
        backup::Backup,
        bind::Bind,
        contexts::{Contexts, Logout, Whoami},
        credentials::SaveCredentials,
        delete::Delete,
        get::Get,
        history::History,
        login::Login,
        logs::Logs,
        restore::Restore,
        settings::{Scale, Setting, Upgrade},
        status::Status,
        wait::Wait,
    },
    error::Result,
    session::Session,
    sign_in::destination::Asked,
};
use crate::model::kind::Kind;

#[derive(clap::Subcommand)]
pub enum ClientCommand {
    /// Sign in to a server, and make it the current context
    Login(Login),
    /// Sign out of the current context
    Logout(Logout),
    /// Show who you are to the server
    Whoami(Whoami),
    /// List the contexts, or switch to one
    Context(Contexts),

    /// List resources, or show some
    Get(Get),
    /// Show how a cluster is doing, and what to do next
    Status(Status),
    /// Print the logs of a cluster's members
    Logs(Logs),
    /// Show who asked for what, and what happened
    History(History),
    /// Save the certificates of a cluster or a user, for etcdctl
    Credentials(SaveCredentials),

    /// Create or change resources from manifests
    Apply(Apply),
    /// Show what apply would change. The exit status is 1 if there is anything
    Diff(Diff),
    /// Delete resources
    ///
    /// Of several kinds, each is waited for before the next, since it may need those that follow.
    Delete(Delete),
    /// Attach a Kubernetes cluster
    Bind(Bind),
    /// Wait for operations that were started earlier
    Wait(Wait),

    /// Change how many members a cluster has
    Scale(Scale),
    /// Change a cluster's etcd version, one member at a time
    Upgrade(Upgrade),
    /// Back a cluster up now
    Backup(Backup),
    /// Bring a cluster's data back, whole or in part
    Restore(Box<Restore>),

    /// Restart a cluster's members, one at a time
    Restart(Subject),
    /// Defragment a cluster's members, one at a time
    Defragment(Subject),
    /// Replace a cluster's CAs and certificates
    RotateCa(RotateCa),
    /// Replace one member of a cluster, and its volume
    #[command(mut_arg("part", |part| part.value_name("MEMBER")))]
    Replace(Part),
    /// Let a halted cluster go on, by one of its choices
    #[command(mut_arg("part", |part| part.value_name("CHOICE")))]
    Accept(Part),
    /// Delete one of a cluster's retired claims now
    #[command(mut_arg("part", |part| part.value_name("CLAIM")))]
    Discard(Part),
    /// Keep Tapestry from changing or repairing a cluster
    Pause(Setting),
    /// End a pause
    Resume(Setting),
    /// Run a backup schedule now
    Run(Subject),
    /// Give a user new credentials, and lock the old ones out
    Rotate(Subject),
    /// Probe a binding, check a store, or verify a backup, now
    Retry(Subject),
    /// Stop a restore that has not switched yet, and keep its record
    Cancel(Subject),
}

impl ClientCommand {
    pub(super) async fn run(self, asked: &Asked) -> Result {
        const CLUSTER: &[Kind] = &[Kind::EtcdCluster];
        let open = || Session::open(asked);

        match self {
            Self::Login(login) => login.run(asked).await,
            Self::Logout(logout) => logout.run(asked).await,
            Self::Whoami(whoami) => whoami.run(&open()?).await,
            Self::Context(contexts) => contexts.run(asked),

            Self::Get(get) => get.run(&open()?).await,
            Self::Status(status) => status.run(&open()?).await,
            Self::Logs(logs) => logs.run(&open()?).await,
            Self::History(history) => history.run(&open()?).await,
            Self::Credentials(credentials) => credentials.run(&open()?).await,

            Self::Apply(apply) => apply.run(&open()?).await,
            Self::Diff(diff) => diff.run(&open()?).await,
            Self::Delete(delete) => delete.run(&open()?).await,
            Self::Bind(bind) => bind.run(&open()?).await,
            Self::Wait(wait) => wait.run(&open()?).await,

            Self::Scale(scale) => scale.run(&open()?).await,
            Self::Upgrade(upgrade) => upgrade.run(&open()?).await,
            Self::Backup(backup) => backup.run(&open()?).await,
            Self::Restore(restore) => restore.run(&open()?).await,

            Self::Restart(cluster) => cluster.ask(&open()?, CLUSTER, &["restart"]).await,
            Self::Defragment(cluster) => cluster.ask(&open()?, CLUSTER, &["defragment"]).await,
            Self::RotateCa(rotation) => rotation.run(&open()?).await,
            Self::Replace(member) => member.replace(&open()?).await,
            Self::Accept(choice) => choice.accept(&open()?).await,
            Self::Discard(claim) => claim.discard(&open()?).await,
            Self::Pause(cluster) => cluster.set_paused(&open()?, true).await,
            Self::Resume(cluster) => cluster.set_paused(&open()?, false).await,
            Self::Run(schedule) => schedule.ask(&open()?, &[Kind::EtcdBackup], &["run"]).await,
            Self::Rotate(user) => user.ask(&open()?, &[Kind::EtcdUser], &["rotate"]).await,
            Self::Retry(subject) => {
                let kinds = [Kind::ClusterBinding, Kind::BackupStore, Kind::EtcdBackup];
                subject.ask(&open()?, &kinds, &["retry"]).await
            }
            Self::Cancel(restore) => {
                restore
                    .ask(&open()?, &[Kind::EtcdRestore], &["cancel"])
                    .await
            }
        }
    }
}
