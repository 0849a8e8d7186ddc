//! The query parameters, in the groups that routes list under `params(..)`. A route takes no
//! parameter that it does not list. The comment on a field is its text in the OpenAPI document.

use std::time::Duration;

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};
use utoipa::{
    IntoParams, PartialSchema,
    openapi::{ObjectBuilder, RefOr, Schema, Type},
};

use crate::{
    api::{problem::Problem, reply::page::decode_page_token, schema_name::SchemaRef},
    model::{
        kind::Kind,
        operation::OperationState,
        selector::{self, Term},
        units::parse_duration,
    },
    store::feed::Cursor,
};

const DEFAULT_PAGE: i64 = 100;
const LARGEST_PAGE: i64 = 1000;
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const VALIDATE_ONLY: &str = "validateOnly";

/// A request's query, as a JSON object of strings from which serde can read any group.
#[derive(Clone)]
pub struct QueryValues(Value);

impl QueryValues {
    /// A mistyped `validateOnly` must not become a real write. So an unknown parameter is refused,
    /// and so is an empty `validateOnly` later on, while any other empty value counts as absent.
    pub fn parse(query: &str, known_names: &[String]) -> Result<Self, Problem> {
        let mut values = Map::new();
        for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
            let name: &str = &name;
            if !known_names.iter().any(|known| known == name) {
                return Err(Problem::bad_parameter(name, "is not one of this route's"));
            }
            if value.contains('\0') {
                return Err(Problem::bad_parameter(name, "has a NUL character"));
            }
            if value.is_empty() && name != VALIDATE_ONLY {
                continue;
            }

            let earlier = values.insert(name.to_owned(), Value::String(value.into_owned()));
            if earlier.is_some() {
                return Err(Problem::bad_parameter(name, "is given twice"));
            }
        }
        Ok(Self(Value::Object(values)))
    }

    /// Every field of a group is an optional string, so no request can make this fail.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        T::deserialize(&self.0).map_err(Problem::internal)
    }
}

/// Parses a parameter if it was given. `requirement` completes "the parameter NAME …".
pub fn parse_optional<T>(
    name: &str,
    text: Option<&str>,
    requirement: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<Option<T>, Problem> {
    let Some(text) = text else {
        return Ok(None);
    };
    match parse(text) {
        Some(value) => Ok(Some(value)),
        None => Err(Problem::bad_parameter(name, requirement)),
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(rename_all = "camelCase")]
pub struct PageSizeQuery {
    /// The most items in a page. The default is 100.
    #[param(value_type = Option<PageSizeSchema>, inline)]
    page_size: Option<String>,
}

impl PageSizeQuery {
    pub fn size(&self) -> Result<i64, Problem> {
        let requirement = "must be a number from 1 to 1000";
        let size = parse_optional("pageSize", self.page_size.as_deref(), requirement, |text| {
            let size: Option<i64> = text.parse().ok();
            size.filter(|size| (1..=LARGEST_PAGE).contains(size))
        })?;
        Ok(size.unwrap_or(DEFAULT_PAGE))
    }
}

/// A Rust integer type would add a `format` to the schema, which generated clients would follow.
struct PageSizeSchema;

impl PartialSchema for PageSizeSchema {
    fn schema() -> RefOr<Schema> {
        ObjectBuilder::new()
            .schema_type(Type::Integer)
            .minimum(Some(1_i64))
            .maximum(Some(LARGEST_PAGE))
            .into()
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(rename_all = "camelCase")]
pub struct PageTokenQuery {
    /// The `nextPageToken` of the page before.
    page_token: Option<String>,
}

impl PageTokenQuery {
    /// Where the page before ended. `parse` reads the text that was encoded in the token.
    pub fn start<T>(&self, parse: impl FnOnce(&str) -> Option<T>) -> Result<Option<T>, Problem> {
        let requirement = "must be the nextPageToken of the page before";
        let token = self.page_token.as_deref();
        parse_optional("pageToken", token, requirement, |token| {
            parse(&decode_page_token(token)?)
        })
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(rename_all = "camelCase")]
pub struct SelectorQuery {
    /// A Kubernetes label selector, such as `tier=db,env in (a,b),!old`.
    label_selector: Option<String>,
}

impl SelectorQuery {
    pub fn terms(&self) -> Result<Vec<Term>, Problem> {
        let text = self.label_selector.as_deref().unwrap_or_default();
        selector::parse(text).map_err(|cause| Problem::bad_parameter("labelSelector", cause))
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(rename_all = "camelCase")]
pub struct ClusterQuery {
    /// Only those of this etcd cluster.
    pub cluster_name: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(rename_all = "camelCase")]
pub struct ValidateQuery {
    /// Store nothing, and answer 200 with the resource as it would be, defaults included.
    #[param(value_type = Option<bool>)]
    validate_only: Option<String>,
}

impl ValidateQuery {
    pub fn is_set(&self) -> Result<bool, Problem> {
        is_true(VALIDATE_ONLY, self.validate_only.as_deref())
    }
}

/// Describes `validateOnly` on the routes that have no resource to answer with.
#[derive(IntoParams)]
#[into_params(parameter_in = Query, rename_all = "camelCase")]
pub struct CheckQuery {
    /// Store nothing, and answer 204 if the request would be accepted.
    #[expect(dead_code, reason = "ValidateQuery reads the value")]
    validate_only: Option<bool>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(rename_all = "camelCase")]
pub struct OnlyIfChangedQuery {
    /// Answer 204, and record nothing, if the write would change nothing. Credentials are compared
    /// too. With `validateOnly` it has no effect.
    #[param(value_type = Option<bool>)]
    only_if_changed: Option<String>,
}

impl OnlyIfChangedQuery {
    pub fn is_set(&self) -> Result<bool, Problem> {
        is_true("onlyIfChanged", self.only_if_changed.as_deref())
    }
}

fn is_true(name: &str, text: Option<&str>) -> Result<bool, Problem> {
    let value = parse_optional(name, text, "must be true or false", |text| {
        text.to_lowercase().parse::<bool>().ok()
    })?;
    Ok(value.unwrap_or(false))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct WaitQuery {
    /// How long to hold the reply while there is no news, such as `30s`. At most `60s`.
    wait: Option<String>,
}

impl WaitQuery {
    pub fn duration(&self) -> Result<Duration, Problem> {
        let requirement = "must be a duration such as 30s, of at most 60s";
        let wait = parse_optional("wait", self.wait.as_deref(), requirement, |text| {
            let signed = parse_duration(text).ok()?;
            let wait = Duration::try_from(signed).ok();
            wait.filter(|wait| *wait <= LONGEST_WAIT)
        })?;
        Ok(wait.unwrap_or(Duration::ZERO))
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct CursorQuery {
    /// The `cursor` of a list, or of the last reply from this feed. Without one, the feed begins
    /// now.
    cursor: Option<String>,
}

impl CursorQuery {
    pub fn cursor(&self) -> Result<Option<Cursor>, Problem> {
        let requirement = "must be the cursor of a list, or of this feed";
        parse_optional("cursor", self.cursor.as_deref(), requirement, |text| {
            text.parse().ok()
        })
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TargetQuery {
    /// Only those whose target is of this kind: ClusterBinding, EtcdCluster, EtcdBackup,
    /// EtcdRestore, EtcdUser, BackupStore, TenantPolicy or Secret.
    kind: Option<String>,
    /// Only those whose target is in this namespace.
    pub namespace: Option<String>,
    /// Only those whose target has this name.
    pub name: Option<String>,
}

impl TargetQuery {
    pub fn kind(&self) -> Result<Option<Kind>, Problem> {
        let requirement = "must be ClusterBinding, EtcdCluster, EtcdBackup, EtcdRestore, EtcdUser, \
                           BackupStore, TenantPolicy or Secret";
        parse_optional("kind", self.kind.as_deref(), requirement, Kind::named)
    }
}

type OperationStateSchema = SchemaRef<OperationState>;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct StateQuery {
    /// Only those in this state.
    #[param(value_type = Option<OperationStateSchema>)]
    state: Option<String>,
}

impl StateQuery {
    pub fn state(&self) -> Result<Option<OperationState>, Problem> {
        let requirement = "must be Pending, Running, Succeeded, Failed or Superseded";
        let text = self.state.as_deref();
        parse_optional("state", text, requirement, OperationState::named)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(query: &str) -> Result<QueryValues, Problem> {
        QueryValues::parse(query, &["pageSize".into(), VALIDATE_ONLY.into()])
    }

    #[test]
    fn unknown_and_repeated_parameters_and_nuls_are_refused() {
        for query in ["validateonly=true", "pageSize=1&pageSize=1", "pageSize=%00"] {
            assert!(parse(query).is_err(), "{query}");
        }
    }

    #[test]
    fn an_empty_value_counts_as_absent_except_for_validate_only() {
        let values = parse("pageSize=&pageSize=7&validateOnly=").unwrap();
        assert_eq!(values.read::<PageSizeQuery>().unwrap().size().unwrap(), 7);
        assert!(values.read::<ValidateQuery>().unwrap().is_set().is_err());
    }
}
