//! Pages of a binding's objects that are read from the host cluster. A page token wraps Kubernetes' own.

use http::StatusCode;
use kube::{api::ListParams, core::ListMeta};

use crate::{
    api::{
        extract::query::{PageSizeQuery, PageTokenQuery},
        problem::Problem,
        reply::page::encode_page_token,
    },
    k8s::error::has_code,
    model::binding::BINDING_LABEL,
};

pub fn all_of(binding: &str) -> ListParams {
    ListParams::default().labels(&format!("{BINDING_LABEL}={binding}"))
}

pub fn one_page_of(
    binding: &str,
    size: &PageSizeQuery,
    token: &PageTokenQuery,
) -> Result<ListParams, Problem> {
    Ok(ListParams {
        limit: size.size()?.try_into().ok(),
        continue_token: token.start(|token| Some(token.to_owned()))?,
        ..all_of(binding)
    })
}

pub fn next_page_token(list: &ListMeta) -> Option<String> {
    let token = list.continue_.as_deref().filter(|token| !token.is_empty());
    token.map(encode_page_token)
}

/// Kubernetes answers 400 to a continue token that it cannot read, and 410 to one that is too old.
pub fn list_problem(error: kube::Error) -> Problem {
    let is_bad_token = has_code(&error, StatusCode::BAD_REQUEST.as_u16())
        || has_code(&error, StatusCode::GONE.as_u16());
    if is_bad_token {
        return Problem::bad_parameter("pageToken", "has expired; list from the start");
    }
    Problem::host_unreachable(error)
}
