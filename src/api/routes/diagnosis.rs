//! The routes that look at a cluster's members: their logs and their diagnostics.

use std::{sync::Arc, time::Duration};

use axum::extract::{Path, State};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::{router::UtoipaMethodRouter, routes};

use crate::{
    api::{
        access::AccessRule,
        app::App,
        extract::{checked::CheckedQuery, path::ResourcePath, query::parse_optional},
        problem::{Problem, ProblemCode},
        reply::{error::MayFail, success::Reply},
        resources::read::existing_row,
    },
    diagnosis::{Diagnostics, Error, MemberSite},
    model::{
        binding::ClusterBindingSpec,
        cluster_status::{EtcdClusterStatus, MemberStatus},
        kind::Kind,
        replies::MemberLog,
        units::parse_duration,
    },
    store::Row,
};

const DEFAULT_TAIL: i64 = 200;
const LONGEST_TAIL: i64 = 5000;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct LogQuery {
    /// How many lines, from the end. The default is 200.
    #[param(value_type = Option<i32>, minimum = 1, maximum = 5000)]
    tail: Option<String>,
    /// The log from before etcd last restarted in this pod.
    #[param(value_type = Option<bool>)]
    previous: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct DiagnosticsQuery {
    /// How far back to measure at most, such as `30s`. The default is `5m`, and no more is kept.
    window: Option<String>,
}

#[derive(Deserialize)]
struct MemberPath {
    namespace: String,
    name: String,
    member: String,
}

pub fn all() -> Vec<UtoipaMethodRouter<Arc<App>>> {
    vec![routes!(get_member_logs), routes!(get_diagnostics)]
}

/// Read the end of a member's log
///
/// It can name keys, so a viewer may not read it.
#[utoipa::path(
    get,
    path = "/api/v1/namespaces/{namespace}/etcdclusters/{name}/members/{member}/logs",
    operation_id = "getEtcdMemberLogs",
    tag = "etcdclusters",
    extensions(("x-role" = json!(AccessRule::Editor))),
    params(LogQuery),
    responses(Reply<MemberLog>, MayFail<409>),
)]
async fn get_member_logs(
    State(app): State<Arc<App>>,
    Path(path): Path<MemberPath>,
    CheckedQuery(query): CheckedQuery<LogQuery>,
) -> Result<Reply<MemberLog>, Problem> {
    let tail = parse_optional(
        "tail",
        query.tail.as_deref(),
        "must be a number from 1 to 5000",
        |text| {
            text.parse()
                .ok()
                .filter(|lines| (1..=LONGEST_TAIL).contains(lines))
        },
    )?;
    let previous = parse_optional(
        "previous",
        query.previous.as_deref(),
        "must be true or false",
        |text| text.to_lowercase().parse().ok(),
    )?;

    let key = Kind::EtcdCluster.key(&path.namespace, &path.name);
    let cluster: Row = existing_row(&app.store, &key).await?;
    let members = members_of(&cluster);
    let Some(member) = members.iter().find(|member| member.name == path.member) else {
        return Err(Problem::not_found(format!(
            "the member {} of {key}",
            path.member
        )));
    };
    let site = site_of(&app, &cluster).await?;
    let lines = site
        .log(member, tail.unwrap_or(DEFAULT_TAIL), previous == Some(true))
        .await?;
    Ok(Reply(MemberLog { lines }))
}

/// Diagnose a cluster's members
///
/// Each member's own metrics are read now, so the reply takes about a second.
#[utoipa::path(
    get,
    path = "/api/v1/namespaces/{namespace}/etcdclusters/{name}/diagnostics",
    operation_id = "getEtcdClusterDiagnostics",
    tag = "etcdclusters",
    extensions(("x-role" = json!(AccessRule::Viewer))),
    params(DiagnosticsQuery),
    responses(Reply<Diagnostics>, MayFail<409>),
)]
async fn get_diagnostics(
    State(app): State<Arc<App>>,
    Path(path): Path<ResourcePath>,
    CheckedQuery(query): CheckedQuery<DiagnosticsQuery>,
) -> Result<Reply<Diagnostics>, Problem> {
    let window = parse_optional(
        "window",
        query.window.as_deref(),
        "must be a duration such as 30s",
        |text| Duration::try_from(parse_duration(text).ok()?).ok(),
    )?;

    let key = path.into_key(Kind::EtcdCluster);
    let cluster: Row = existing_row(&app.store, &key).await?;
    let members = members_of(&cluster);
    if members.is_empty() {
        return Err(Problem::new(
            ProblemCode::NotReady,
            format!("{key} has no members yet; its status says why"),
        ));
    }
    let site = site_of(&app, &cluster).await?;
    let diagnostics = site.diagnose(&members, &app.earlier_samples, window).await;
    Ok(Reply(diagnostics))
}

fn members_of(cluster: &Row) -> Vec<MemberStatus> {
    let status = cluster
        .status
        .as_ref()
        .and_then(|status| EtcdClusterStatus::deserialize(status).ok());
    status.unwrap_or_default().members
}

async fn site_of(app: &App, cluster: &Row) -> Result<MemberSite, Problem> {
    let Some(name) = cluster.spec["placement"]["clusterBinding"].as_str() else {
        return Ok(MemberSite::on_host(&app.kubernetes, &cluster.key, app.dial));
    };
    let binding: Option<Row> = app.store.get(&Kind::ClusterBinding.key("", name)).await?;
    let spec = binding.and_then(|binding| ClusterBindingSpec::deserialize(binding.spec).ok());
    let spec = spec.ok_or(Error::BoundCluster)?;
    Ok(
        MemberSite::on_bound_cluster(&app.kubernetes, &app.admission.policy, &spec, &cluster.key)
            .await?,
    )
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::NoPod | Error::NoLog(_) => ProblemCode::NotReady,
            Error::Kubernetes(_) | Error::BoundCluster | Error::NoMetrics(_) => {
                ProblemCode::Unavailable
            }
        };
        Self::new(code, error.to_string())
    }
}
