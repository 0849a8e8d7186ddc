//! The routes that every custom kind has: list, create, read, replace, patch and delete.
//!
//! `#[utoipa::path]` cannot describe a generic function, so one macro repeats these handlers for
//! each kind. They hold no logic: that is in `api::resources`.

use std::sync::Arc;

use axum::{
    extract::{Path, State},
    response::Response,
};
use utoipa_axum::{router::UtoipaMethodRouter, routes};

use crate::{
    api::{
        access::AccessRule,
        app::App,
        auth::Caller,
        extract::{
            checked::ListQuery,
            filters::{FleetQuery, PhaseQuery},
            path::ResourcePath,
            query::{
                CheckQuery, ClusterQuery, OnlyIfChangedQuery, PageSizeQuery, PageTokenQuery,
                SelectorQuery, ValidateQuery,
            },
            write::{WriteHeaders, WriteRequest},
        },
        problem::Problem,
        reply::{
            page::Page,
            success::{Accepted, NothingRecorded, Reply, Validated, WithEtag},
        },
        resources::{read, write},
        schema_name::{ManifestOf, PatchOf, ResourceOf, SchemaRef},
    },
    model::{
        backup::EtcdBackupSpec, backup_store::BackupStoreSpec, binding::ClusterBindingSpec,
        cluster::EtcdClusterSpec, kind::Kind, object::Spec, restore::EtcdRestoreSpec,
        tenancy::TenantPolicySpec, user::EtcdUserSpec,
    },
};

/// Makes the module `$module`, with the handlers of the kind whose spec is `$spec`. The `$filter`s
/// are the query parameters that narrow its lists.
macro_rules! kind_routes {
    ($module:ident, $spec:ident, filters: [$($filter:ident),+]) => {
        pub mod $module {
            use super::*;

            const KIND: Kind = <$spec as Spec>::KIND;
            type Stored = ResourceOf<$spec>;
            type ManifestBody = SchemaRef<ManifestOf<$spec>>;
            type PatchBody = SchemaRef<PatchOf<$spec>>;

            pub fn all() -> Vec<UtoipaMethodRouter<Arc<App>>> {
                let mut all: Vec<UtoipaMethodRouter<Arc<App>>> = vec![
                    routes!(list),
                    routes!(create),
                    routes!(get),
                    routes!(put),
                    routes!(patch),
                    routes!(delete),
                ];
                if KIND.is_namespaced() {
                    all.push(routes!(list_all));
                }
                all
            }

            #[utoipa::path(
                get,
                path = collection_path(KIND),
                operation_id = format!("list{}", KIND.plural_name()),
                summary = format!("List {}", KIND.plural_name()),
                description = read_description(KIND),
                tag = KIND.plural(),
                extensions(("x-role" = json!(read_access(KIND)))),
                params(PageSizeQuery, PageTokenQuery, $($filter),+),
                responses(Reply<Page<Stored>>),
            )]
            async fn list(
                State(app): State<Arc<App>>,
                caller: Caller,
                Path(path): Path<ResourcePath>,
                query: ListQuery,
            ) -> Result<Response, Problem> {
                read::list(&app.store, &caller, path.into_key(KIND), query).await
            }

            #[utoipa::path(
                get,
                path = format!("/api/v1/{}", KIND.plural()),
                operation_id = format!("listAll{}s", KIND),
                summary = format!("List the {}s of every namespace", KIND),
                description = "Only what the caller may see is listed.",
                tag = KIND.plural(),
                extensions(("x-role" = json!(AccessRule::Any))),
                params(PageSizeQuery, PageTokenQuery, $($filter),+),
                responses(Reply<Page<Stored>>),
            )]
            async fn list_all(
                State(app): State<Arc<App>>,
                caller: Caller,
                query: ListQuery,
            ) -> Result<Response, Problem> {
                read::list(&app.store, &caller, KIND.key("", ""), query).await
            }

            #[utoipa::path(
                post,
                path = collection_path(KIND),
                operation_id = format!("create{}", KIND),
                summary = format!("Create one {}", KIND),
                description = "A name stays taken until its delete has finished.",
                tag = KIND.plural(),
                extensions(("x-role" = json!(write_access(KIND)))),
                params(WriteHeaders, ValidateQuery),
                request_body = ManifestBody,
                responses(Accepted, Validated<Stored>),
            )]
            async fn create(
                Path(path): Path<ResourcePath>,
                request: WriteRequest,
            ) -> Result<Response, Problem> {
                write::create(&request, path.into_key(KIND)).await
            }

            #[utoipa::path(
                get,
                path = item_path(KIND),
                operation_id = format!("get{}", KIND),
                summary = format!("Read one {}", KIND),
                description = read_description(KIND),
                tag = KIND.plural(),
                extensions(("x-role" = json!(read_access(KIND)))),
                responses(WithEtag<Stored>),
            )]
            async fn get(
                State(app): State<Arc<App>>,
                caller: Caller,
                Path(path): Path<ResourcePath>,
            ) -> Result<Response, Problem> {
                read::get(&app.store, &caller, &path.into_key(KIND)).await
            }

            #[utoipa::path(
                put,
                path = item_path(KIND),
                operation_id = format!("put{}", KIND),
                summary = format!("Create or replace one {}", KIND),
                description = "A field that is left out returns to its default, except an etcd \
                    `version`, which stays.",
                tag = KIND.plural(),
                extensions(("x-role" = json!(write_access(KIND)))),
                params(WriteHeaders, ValidateQuery, OnlyIfChangedQuery),
                request_body = ManifestBody,
                responses(Accepted, Validated<Stored>, NothingRecorded),
            )]
            async fn put(
                Path(path): Path<ResourcePath>,
                request: WriteRequest,
            ) -> Result<Response, Problem> {
                write::put(&request, &path.into_key(KIND)).await
            }

            #[utoipa::path(
                patch,
                path = item_path(KIND),
                operation_id = format!("patch{}", KIND),
                summary = format!("Change one {}", KIND),
                description = "A JSON merge patch: only the fields that it names change, and null \
                    removes one.",
                tag = KIND.plural(),
                extensions(("x-role" = json!(write_access(KIND)))),
                params(WriteHeaders, ValidateQuery),
                request_body(content = PatchBody, content_type = "application/merge-patch+json"),
                responses(Accepted, Validated<Stored>),
            )]
            async fn patch(
                Path(path): Path<ResourcePath>,
                request: WriteRequest,
            ) -> Result<Response, Problem> {
                write::patch(&request, &path.into_key(KIND)).await
            }

            #[utoipa::path(
                delete,
                path = item_path(KIND),
                operation_id = format!("delete{}", KIND),
                summary = format!("Delete one {}", KIND),
                description = "The operation succeeds when all that the resource owned is gone.",
                tag = KIND.plural(),
                extensions(("x-role" = json!(write_access(KIND)))),
                params(WriteHeaders, CheckQuery),
                responses(Accepted, NothingRecorded),
            )]
            async fn delete(
                Path(path): Path<ResourcePath>,
                request: WriteRequest,
            ) -> Result<Response, Problem> {
                write::delete(&request, &path.into_key(KIND)).await
            }
        }
    };
}

kind_routes!(cluster_bindings, ClusterBindingSpec, filters: [SelectorQuery, PhaseQuery]);
kind_routes!(etcd_clusters, EtcdClusterSpec, filters: [SelectorQuery, PhaseQuery, FleetQuery]);
kind_routes!(etcd_backups, EtcdBackupSpec, filters: [SelectorQuery, ClusterQuery, PhaseQuery]);
kind_routes!(etcd_restores, EtcdRestoreSpec, filters: [SelectorQuery, ClusterQuery, PhaseQuery]);
kind_routes!(etcd_users, EtcdUserSpec, filters: [SelectorQuery, ClusterQuery, PhaseQuery]);
kind_routes!(backup_stores, BackupStoreSpec, filters: [SelectorQuery, PhaseQuery]);
kind_routes!(tenant_policies, TenantPolicySpec, filters: [SelectorQuery, PhaseQuery]);

fn collection_path(kind: Kind) -> String {
    if kind.is_namespaced() {
        format!("/api/v1/namespaces/{{namespace}}/{}", kind.plural())
    } else {
        format!("/api/v1/{}", kind.plural())
    }
}

fn item_path(kind: Kind) -> String {
    format!("{}/{{name}}", collection_path(kind))
}

fn read_access(kind: Kind) -> AccessRule {
    match kind {
        Kind::ClusterBinding | Kind::BackupStore => AccessRule::Any,
        _ => AccessRule::Viewer,
    }
}

fn read_description(kind: Kind) -> &'static str {
    match kind {
        Kind::ClusterBinding => "A tenant sees only the names of the bindings that it may use.",
        Kind::BackupStore => "A tenant sees only the names of the stores that it may use.",
        _ => "",
    }
}

fn write_access(kind: Kind) -> AccessRule {
    if kind.is_namespaced() {
        AccessRule::Editor
    } else {
        AccessRule::Admin
    }
}
