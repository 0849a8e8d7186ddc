//! The replies to requests that succeed. Each type describes itself in the OpenAPI document.

use std::{collections::BTreeMap, marker::PhantomData};

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use http::{StatusCode, header};
use serde::Serialize;
use utoipa::{
    IntoResponses,
    openapi::{self, Content, Header, HeaderBuilder, Object, Ref, RefOr, ResponseBuilder, Type},
};

use crate::{
    api::{problem::Problem, schema_name::SchemaName},
    model::{object::to_json, operation::Operation},
};

pub type ResponsesByStatus = BTreeMap<String, RefOr<openapi::Response>>;

const JSON: &str = "application/json";
const AS_ASKED: &str = "What was asked for.";

/// 200, with a body in which what is not set is absent, never null.
pub struct Reply<T>(pub T);

impl<T: Serialize> IntoResponse for Reply<T> {
    fn into_response(self) -> Response {
        Json(to_json(&self.0)).into_response()
    }
}

impl<T: SchemaName> IntoResponses for Reply<T> {
    fn responses() -> ResponsesByStatus {
        only(StatusCode::OK, json_response::<T>(AS_ASKED))
    }
}

/// 200, with a body that is written as it is, in one pass. axum's `Json` is slower on the many
/// small pieces of a page.
pub fn verbatim(body: &impl Serialize) -> Result<Response, Problem> {
    let bytes = serde_json::to_vec(body).map_err(Problem::internal)?;
    Ok(([(header::CONTENT_TYPE, JSON)], bytes).into_response())
}

/// 202, with the operation that follows a write.
pub struct Accepted(pub Operation);

impl IntoResponse for Accepted {
    fn into_response(self) -> Response {
        let location = format!("/api/v1/operations/{}", self.0.id);
        let headers = [(header::LOCATION, location)];
        (StatusCode::ACCEPTED, headers, Reply(self.0)).into_response()
    }
}

impl IntoResponses for Accepted {
    fn responses() -> ResponsesByStatus {
        let description = "The request is recorded, and will be carried out.";
        let location = text_header("The operation's URL.");
        let response = json_response::<Operation>(description).header("Location", location);
        only(StatusCode::ACCEPTED, response)
    }
}

/// Describes a 200 with the resource `T` and its ETag.
pub struct WithEtag<T>(PhantomData<T>);

impl<T: SchemaName> IntoResponses for WithEtag<T> {
    fn responses() -> ResponsesByStatus {
        let etag = text_header(
            "For `If-Match`. It covers the spec, labels and annotations, but not status.",
        );
        let response = json_response::<T>(AS_ASKED).header("ETag", etag);
        only(StatusCode::OK, response)
    }
}

/// Describes the 200 that answers a write of the resource `T` with `validateOnly`.
pub struct Validated<T>(PhantomData<T>);

impl<T: SchemaName> IntoResponses for Validated<T> {
    fn responses() -> ResponsesByStatus {
        let description = "With `validateOnly`: the resource as it would be.";
        only(StatusCode::OK, json_response::<T>(description))
    }
}

/// 204, for a write that was not recorded.
pub struct NothingRecorded;

impl IntoResponse for NothingRecorded {
    fn into_response(self) -> Response {
        StatusCode::NO_CONTENT.into_response()
    }
}

impl IntoResponses for NothingRecorded {
    fn responses() -> ResponsesByStatus {
        let description = "Nothing was recorded, as a parameter asked.";
        let response = ResponseBuilder::new().description(description);
        only(StatusCode::NO_CONTENT, response)
    }
}

fn json_response<T: SchemaName>(description: &str) -> ResponseBuilder {
    let schema = Ref::from_schema_name(T::name_in_document());
    ResponseBuilder::new()
        .description(description)
        .content(JSON, Content::new(Some(schema)))
}

fn text_header(description: &str) -> Header {
    HeaderBuilder::new()
        .description(Some(description))
        .schema(Some(Object::with_type(Type::String)))
        .build()
}

fn only(status: StatusCode, response: ResponseBuilder) -> ResponsesByStatus {
    BTreeMap::from([(status.as_str().to_owned(), RefOr::T(response.build()))])
}
