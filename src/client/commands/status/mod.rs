//! `status`: one screen about a cluster.

mod advice;
mod facts;
mod screen;
#[cfg(test)]
mod tests;

use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use self::facts::Facts;
use crate::{
    client::{api::Request, error::Result, format::Syntax, session::Session, terminal::print},
    model::{kind::Kind, object::to_json, replies::Finding, restore::EtcdRestoreSpec},
};

/// Measuring takes a second, and giving up on a member six.
const DIAGNOSTICS_TIMEOUT: Duration = Duration::from_secs(9);

#[derive(clap::Args)]
pub struct Status {
    /// The cluster
    name: String,
    /// Print the cluster, its schedules, its open restores and operations, and its problems as data
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Syntax>,
}

#[derive(Deserialize)]
struct Diagnostics {
    findings: Vec<Finding>,
}

impl Status {
    pub async fn run(self, session: &Session) -> Result {
        let facts = self.gather(session).await?;
        let problems = advice::problems(&facts, &session.program());
        let Some(syntax) = self.output else {
            print(screen::draw(&facts, &problems))?;
            return Ok(());
        };

        let schedules: Vec<&Value> = facts.schedules().map(|one| &one.resource.json).collect();
        let restores: Vec<&Value> = facts
            .open_restores
            .iter()
            .map(|one| &one.resource.json)
            .collect();
        print(syntax.document(&json!({
            "cluster": facts.cluster.resource.json,
            "schedules": schedules,
            "restores": restores,
            "operations": to_json(&facts.open_operations),
            "problems": problems,
        })))?;
        Ok(())
    }

    async fn gather(&self, session: &Session) -> Result<Facts> {
        let api = &session.api;
        let key = session.key(Kind::EtcdCluster, &self.name)?;
        let cluster = api.get(&key).await?.typed()?;

        let request = Request::resource(&key).below(&["diagnostics"]);
        let diagnose =
            tokio::time::timeout(DIAGNOSTICS_TIMEOUT, api.fetch::<Diagnostics>(&request));
        let (backups, restores, operations, diagnostics) = tokio::join!(
            api.list_of_cluster(&key),
            api.list_of_cluster::<EtcdRestoreSpec>(&key),
            api.recent_operations(&key),
            diagnose
        );

        // The rest is worth seeing without these, above all when Kubernetes is down.
        let findings = match diagnostics {
            Ok(Ok(diagnostics)) => Ok(diagnostics.findings),
            Ok(Err(error)) => Err(error.to_string()),
            Err(_) => Err("the server did not answer in time".into()),
        };
        let mut open_operations = operations?;
        open_operations.retain(|operation| !operation.state.is_final());
        let mut open_restores = restores?;
        open_restores
            .retain(|restore| !restore.status.common.is_finished() && !restore.spec.is_dry_run());
        Ok(Facts {
            open_restores,
            cluster,
            backups: backups?,
            open_operations,
            findings,
            now: Timestamp::now(),
        })
    }
}
