//! `scale`, `upgrade`, `pause` and `resume`, each of which sets one field of a cluster's spec.

use http::Method;
use serde_json::{Value, json};

use crate::{
    client::{
        api::Request,
        change::{Change, ChangeOptions, DryRun},
        error::Result,
        session::Session,
    },
    model::kind::Kind,
};

#[derive(clap::Args)]
pub struct Setting {
    /// The cluster
    name: String,
    #[command(flatten)]
    dry_run: DryRun,
    #[command(flatten)]
    options: ChangeOptions,
}

impl Setting {
    pub async fn set_paused(self, session: &Session, is_paused: bool) -> Result {
        let outcome = if is_paused { "paused" } else { "resumed" };
        self.patch(session, json!({"paused": is_paused}), outcome)
            .await
    }

    async fn patch(self, session: &Session, spec: Value, outcome: &str) -> Result {
        let key = session.key(Kind::EtcdCluster, &self.name)?;
        let request = Request::resource(&key).method(Method::PATCH);
        let request = request.body(json!({"spec": spec}));
        let change = Change::begin(session, &self.options);
        if self.dry_run.is_set() {
            return change.rehearse(&key, request, outcome).await;
        }
        change.make(&key, request, outcome).await
    }
}

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("how_many").required(true)))]
#[command(override_usage = "tapestry scale [OPTIONS] <NAME> <SIZE>")]
pub struct Scale {
    #[command(flatten)]
    setting: Setting,
    /// How many members it is to have: 1, 3, 5, 7 or 9
    #[arg(group = "how_many", help_heading = None)]
    size: Option<i32>,
    /// The same, as a flag
    #[arg(long = "size", visible_alias = "replicas", value_name = "SIZE")]
    #[arg(group = "how_many", help_heading = None)]
    size_flag: Option<i32>,
}

impl Scale {
    pub async fn run(self, session: &Session) -> Result {
        let size = self.size.or(self.size_flag).unwrap_or_default();
        let outcome = format!("set to size {size}");
        self.setting
            .patch(session, json!({"size": size}), &outcome)
            .await
    }
}

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("which").required(true)))]
#[command(override_usage = "tapestry upgrade [OPTIONS] <NAME> <VERSION>")]
pub struct Upgrade {
    #[command(flatten)]
    setting: Setting,
    /// The etcd version, such as 3.6.18
    #[arg(value_name = "VERSION", group = "which", help_heading = None)]
    etcd_version: Option<String>,
    /// The same, as a flag
    #[arg(long = "version", visible_alias = "to", value_name = "VERSION")]
    #[arg(group = "which", help_heading = None)]
    version_flag: Option<String>,
}

impl Upgrade {
    pub async fn run(self, session: &Session) -> Result {
        let given = self.etcd_version.or(self.version_flag).unwrap_or_default();
        // Its image's tag is written so.
        let version = given.strip_prefix('v').unwrap_or(&given);
        let outcome = format!("set to version {version}");
        self.setting
            .patch(session, json!({"version": version}), &outcome)
            .await
    }
}
