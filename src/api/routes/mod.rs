//! Every route under `/api/v1`.
//!
//! To add one, write a handler with `#[utoipa::path]`, and list it alone in a `routes!` in its
//! file's `all`. It must state its access rule as `x-role`, or it refuses every request. Its doc
//! comment is its summary and description in the OpenAPI document.

mod actions;
pub mod caller;
pub mod changes;
mod credentials;
mod custom_resources;
mod diagnosis;
mod history;
mod host_page;
pub mod kubeconfig_trial;
mod long_poll;
pub mod nodes;
pub mod pods;
mod recovery;
mod rotation;
pub mod secrets;
pub mod tenants;

use std::sync::Arc;

use utoipa_axum::router::UtoipaMethodRouter;

use super::app::App;

pub fn all() -> Vec<UtoipaMethodRouter<Arc<App>>> {
    let groups = [
        custom_resources::cluster_bindings::all(),
        custom_resources::etcd_clusters::all(),
        custom_resources::etcd_backups::all(),
        custom_resources::etcd_restores::all(),
        custom_resources::etcd_users::all(),
        custom_resources::backup_stores::all(),
        custom_resources::tenant_policies::all(),
        actions::all(),
        kubeconfig_trial::all(),
        rotation::all(),
        recovery::all(),
        secrets::all(),
        nodes::all(),
        pods::all(),
        credentials::all(),
        diagnosis::all(),
        tenants::all(),
        caller::all(),
        history::all(),
        changes::all(),
    ];
    groups.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::api::route_rules::RouteRules;

    #[test]
    fn every_route_has_an_access_rule_and_an_id_of_its_own() {
        let mut ids = BTreeSet::new();
        for (_, paths, _) in all() {
            let Some(rules) = RouteRules::of(&paths) else {
                let path: Vec<_> = paths.paths.keys().collect();
                panic!("a route of {path:?} has no access rule");
            };
            let id = rules.operation_id;
            assert!(ids.insert(id.clone()), "two routes are called {id}");
        }
    }
}
