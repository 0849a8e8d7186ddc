//! Ties a Rust type to its schema in the OpenAPI document.
//!
//! schemars defines each schema, once for REST and the CRDs alike. So utoipa is given only a
//! schema's name to refer to, and `openapi::schemas` adds the definitions.

use std::{borrow::Cow, marker::PhantomData};

use schemars::JsonSchema;
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{Ref, RefOr, Schema},
};

use crate::model::{kind::Kind, object::Spec};

/// A type that has a schema under `components/schemas`.
pub trait SchemaName {
    fn name_in_document() -> String;
}

impl<T: JsonSchema> SchemaName for T {
    fn name_in_document() -> String {
        T::schema_name().into_owned()
    }
}

/// `T` as utoipa takes it. In utoipa's attributes it needs a type alias, because utoipa makes up a
/// name of its own for a type that is written with generic arguments.
pub struct SchemaRef<T>(PhantomData<T>);

impl<T: SchemaName> PartialSchema for SchemaRef<T> {
    fn schema() -> RefOr<Schema> {
        RefOr::Ref(Ref::from_schema_name(T::name_in_document()))
    }
}

impl<T: SchemaName> ToSchema for SchemaRef<T> {
    fn name() -> Cow<'static, str> {
        T::name_in_document().into()
    }
}

/// A stored resource whose spec is `S`.
pub struct ResourceOf<S>(PhantomData<S>);

impl<S: Spec> SchemaName for ResourceOf<S> {
    fn name_in_document() -> String {
        S::KIND.name().into()
    }
}

/// The body that creates or replaces a resource whose spec is `S`.
pub struct ManifestOf<S>(PhantomData<S>);

impl<S: Spec> SchemaName for ManifestOf<S> {
    fn name_in_document() -> String {
        manifest_name(S::KIND)
    }
}

/// A merge patch of a resource whose spec is `S`.
pub struct PatchOf<S>(PhantomData<S>);

impl<S: Spec> SchemaName for PatchOf<S> {
    fn name_in_document() -> String {
        patch_name(S::KIND.name())
    }
}

pub fn manifest_name(kind: Kind) -> String {
    format!("{kind}Manifest")
}

pub fn patch_name(patched: &str) -> String {
    format!("{patched}Patch")
}

pub fn list_name(item: &str) -> String {
    format!("{item}List")
}
