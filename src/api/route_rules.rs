//! What the gate enforces on one route. It is read once, at start-up, from the route's OpenAPI
//! operation, so the document says exactly what is enforced.

use utoipa::openapi::{
    RefOr,
    path::{Operation, ParameterIn, PathItem, Paths},
};

use super::{
    access::{AccessRule, ROLE_EXTENSION},
    audit::Audited,
};

pub struct RouteRules {
    pub operation_id: String,
    pub access: AccessRule,
    /// The names of the query parameters that the route takes.
    pub query_parameters: Vec<String>,
    pub audited: Option<Audited>,
}

impl RouteRules {
    pub fn is_long_poll(&self) -> bool {
        self.query_parameters.iter().any(|name| name == "wait")
    }

    pub fn is_create(&self) -> bool {
        self.operation_id.starts_with("create")
    }

    /// `None` unless `paths` has exactly one operation, and that states its access rule.
    pub fn of(paths: &Paths) -> Option<Self> {
        let items: Vec<_> = paths.paths.iter().collect();
        let &[(path, item)] = items.as_slice() else {
            return None;
        };
        let operation = only_operation(item)?;
        let role = operation.extensions.as_ref()?.get(ROLE_EXTENSION)?;

        Some(Self {
            operation_id: operation.operation_id.clone()?,
            access: AccessRule::stated(role, path)?,
            query_parameters: query_parameters(operation),
            audited: Audited::of(path, item.get.is_some()),
        })
    }
}

fn only_operation(item: &PathItem) -> Option<&Operation> {
    let by_method = [
        &item.get,
        &item.head,
        &item.post,
        &item.put,
        &item.patch,
        &item.delete,
        &item.options,
        &item.trace,
    ];
    let operations: Vec<&Operation> = by_method.into_iter().flatten().collect();
    match operations.as_slice() {
        &[only] => Some(only),
        _ => None,
    }
}

fn query_parameters(operation: &Operation) -> Vec<String> {
    let mut names = Vec::new();
    for parameter in operation.parameters.iter().flatten() {
        if let RefOr::T(parameter) = parameter
            && parameter.parameter_in == ParameterIn::Query
        {
            names.push(parameter.name.clone());
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use utoipa_axum::{router::UtoipaMethodRouter, routes};

    use super::*;

    #[utoipa::path(get, path = "/things")]
    async fn without_rule() {}

    #[utoipa::path(put, path = "/things", extensions(("x-role" = json!(AccessRule::Editor))))]
    async fn editor_of_no_namespace() {}

    #[utoipa::path(post, path = "/things", extensions(("x-role" = json!(AccessRule::Admin))))]
    async fn for_admins() {}

    fn access((_, paths, _): UtoipaMethodRouter) -> Option<AccessRule> {
        RouteRules::of(&paths).map(|rules| rules.access)
    }

    #[test]
    fn a_route_has_rules_only_if_it_states_one_that_fits_its_path() {
        assert_eq!(access(routes!(for_admins)), Some(AccessRule::Admin));
        assert_eq!(access(routes!(without_rule)), None);
        assert_eq!(access(routes!(editor_of_no_namespace)), None);
    }

    #[test]
    fn a_handler_cannot_borrow_the_rule_of_another() {
        assert_eq!(access(routes!(for_admins, without_rule)), None);
    }
}
