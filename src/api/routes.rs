//! Every route under `/api/v1`.

use http::Method;

use super::{
    call::Call,
    cluster_reads,
    handlers::{actions, activity, read, secrets, write},
    route::{Access, Answer, Parameter::*, Route},
};
use crate::model::{kind::Kind, marks::Action};

pub fn all() -> Vec<Route> {
    let mut routes: Vec<_> = Kind::CUSTOM.into_iter().flat_map(resource_routes).collect();
    routes.extend(action_routes());
    routes.extend(secret_routes());
    routes.extend(other_routes());
    routes
}

fn collection(kind: Kind) -> String {
    if kind.is_namespaced() {
        format!("/namespaces/{{namespace}}/{}", kind.plural())
    } else {
        format!("/{}", kind.plural())
    }
}

fn item(kind: Kind) -> String {
    format!("{}/{{name}}", collection(kind))
}

fn resource_routes(kind: Kind) -> Vec<Route> {
    let (reader, redaction) = match kind {
        Kind::ClusterBinding => (
            Access::Filtered,
            "A tenant sees only the names of the bindings that it may use.",
        ),
        _ => (Access::Viewer, ""),
    };
    let list = |path, id| {
        let route = Route::new(Method::GET, path, id, read::list)
            .with(&[PageSize, PageToken, LabelSelector])
            .gives(format!("{kind}List"));
        if matches!(kind, Kind::EtcdBackup | Kind::EtcdRestore) {
            route.with(&[ClusterName])
        } else {
            route
        }
    };
    let mut routes = vec![
        list(collection(kind), format!("list{kind}s")).access(reader).about(format!("List {kind}s"), redaction),
        Route::new(Method::POST, collection(kind), format!("create{kind}"), write::create)
            .takes(format!("{kind}Manifest"))
            .with(&[ValidateOnly])
            .about(format!("Create one {kind}"), "A name stays taken until its delete has finished."),
        Route::new(Method::GET, item(kind), format!("get{kind}"), read::get)
            .access(reader)
            .gives(kind.name())
            .about(format!("Read one {kind}"), redaction),
        Route::new(Method::PUT, item(kind), format!("put{kind}"), write::put).takes(format!("{kind}Manifest")).with(&[ValidateOnly]).about(
            format!("Create or replace one {kind}"),
            "A field that is left out returns to its default, except an etcd `version`, which stays.",
        ),
        Route::new(Method::PATCH, item(kind), format!("patch{kind}"), write::patch)
            .takes(format!("{kind}Patch"))
            .with(&[ValidateOnly])
            .about(format!("Change one {kind}"), "A JSON merge patch: only the fields that it names change, and null removes one."),
        Route::new(Method::DELETE, item(kind), format!("delete{kind}"), write::delete)
            .about(format!("Delete one {kind}"), "The operation succeeds when all that the resource owned is gone."),
    ];
    if kind.is_namespaced() {
        let everywhere =
            list(format!("/{}", kind.plural()), format!("listAll{kind}s")).access(Access::Filtered);
        routes.push(everywhere.about(
            format!("List the {kind}s of every namespace"),
            "Only what the caller may see is listed.",
        ));
    }
    routes.into_iter().map(|route| route.of(kind)).collect()
}

fn action_routes() -> Vec<Route> {
    let route = |kind, action: Action, id: &str| {
        let member = if action == Action::Replace {
            "/members/{member}"
        } else {
            ""
        };
        let path = format!("{}{member}/{}", item(kind), action.name());
        Route::new(Method::POST, path, id, move |call| {
            actions::request(call, action)
        })
        .of(kind)
    };
    vec![
        route(Kind::ClusterBinding, Action::Retry, "retryClusterBinding")
            .about("Probe a bound cluster now", "The count of retries starts again."),
        route(Kind::EtcdCluster, Action::Defragment, "defragmentEtcdCluster")
            .about("Defragment every member", "One at a time, each taken out of the client Service, and never while it leads."),
        route(Kind::EtcdCluster, Action::Restart, "restartEtcdCluster").about("Restart every member", "One at a time, the leader last."),
        route(Kind::EtcdCluster, Action::RotateCa, "rotateEtcdClusterCa").about(
            "Replace the cluster's CAs",
            "Afterwards the old client certificate is refused, so clients must read the credentials again.",
        ),
        route(Kind::EtcdCluster, Action::Replace, "replaceEtcdMember")
            .about("Replace one member", "The member and its volume make way for new ones."),
        route(Kind::EtcdBackup, Action::Run, "runEtcdBackup")
            .about("Run a schedule now", "The operation ends with the backup that it starts."),
    ]
}

fn secret_routes() -> Vec<Route> {
    let kind = Kind::Secret;
    let own = "These routes never list, change or delete a Secret that they did not make.";
    let routes = [
        Route::new(Method::GET, collection(kind), "listSecrets", read::list)
            .with(&[PageSize, PageToken])
            .gives("SecretList")
            .about("List the names and keys of Secrets", own),
        Route::new(Method::GET, item(kind), "getSecret", read::get)
            .gives("Secret")
            .about("Read a Secret's keys", "Values are never given back."),
        Route::new(Method::PUT, item(kind), "putSecret", secrets::put)
            .takes("SecretValues")
            .about("Create or replace a Secret", own),
        Route::new(Method::DELETE, item(kind), "deleteSecret", write::delete)
            .about("Delete a Secret", own),
    ];
    routes.map(|route| route.of(kind)).into()
}

fn filtered<F: Future<Output = Answer> + Send + 'static>(
    path: &str,
    id: &str,
    handler: fn(Call) -> F,
) -> Route {
    Route::new(Method::GET, path, id, handler).access(Access::Filtered)
}

fn other_routes() -> Vec<Route> {
    let by_target = [PageSize, PageToken, TargetKind, TargetNamespace, TargetName];
    vec![
        Route::new(Method::GET, format!("{}/nodes", item(Kind::ClusterBinding)), "listMirroredNodes", cluster_reads::nodes)
            .of(Kind::ClusterBinding)
            .with(&[PageSize, PageToken])
            .gives("MirroredNodeList")
            .about("List a binding's mirrored nodes", "They are read from the host cluster, each with its CSI drivers."),
        Route::new(
            Method::GET,
            format!("{}/credentials", item(Kind::EtcdCluster)),
            "getEtcdClusterCredentials",
            cluster_reads::credentials,
        )
        .of(Kind::EtcdCluster)
        .access(Access::Editor)
        .gives("Credentials")
        .fails(409)
        .about(
            "Read what a client needs to connect",
            "The certificate is renewed at two thirds of its life; read it again before `notAfter`.",
        ),
        filtered("/me", "getCaller", read::me).tag("access").gives("Me").about("Say who the caller is", ""),
        filtered("/namespaces", "listNamespaces", read::namespaces)
            .tag("access")
            .gives("NamespaceList")
            .about("List the caller's namespaces", "A namespace is a tenant. It is made on first use."),
        filtered("/operations", "listOperations", activity::operations)
            .tag("activity")
            .with(&by_target)
            .with(&[State])
            .gives("OperationList")
            .about("List operations, newest first", "They are the audit trail, and are kept for 90 days."),
        filtered("/operations/{id}", "getOperation", activity::operation)
            .tag("activity")
            .with(&[Wait])
            .about("Read one operation", "With `wait`, the reply is held until the operation ends or the time is up."),
        filtered("/events", "listEvents", activity::events)
            .tag("activity")
            .with(&by_target)
            .gives("EventList")
            .about("List events, newest first", "What the controllers did and saw, automatic repairs included. They are kept for 30 days."),
        filtered("/changes", "listChanges", activity::changes)
            .tag("activity")
            .with(&[Cursor, Wait, PageSize])
            .gives("ChangeList")
            .fails(410)
            .about(
                "Follow the change feed",
                "List first, then call this with the first page's `cursor`, and again with each reply's. After a 410, list again.",
            ),
    ]
}
