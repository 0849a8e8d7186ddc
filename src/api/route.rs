//! What a route is: its address, who may call it, what it takes and what it gives.

use axum::response::Response;
use futures::future::BoxFuture;
use http::Method;
use serde_json::{Value, json};

use super::{call::Call, problem::Problem};
use crate::model::kind::Kind;

pub const PREFIX: &str = "/api/v1";

pub type Answer = Result<Response, Problem>;
type Handler = Box<dyn Fn(Call) -> BoxFuture<'static, Answer> + Send + Sync>;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// Any caller; the handler shows only what that caller may see.
    Filtered,
    /// A viewer of the namespace in the path; with none there, a viewer of everything.
    Viewer,
    /// An editor of the namespace in the path; with none there, an admin.
    Editor,
}

pub struct Route {
    pub method: Method,
    pub path: String,
    pub id: String,
    pub summary: String,
    pub description: &'static str,
    pub tag: &'static str,
    pub kind: Option<Kind>,
    pub access: Access,
    pub parameters: Vec<Parameter>,
    /// The names of schemas.
    pub body: Option<String>,
    pub reply: String,
    /// Statuses beyond those that follow from the rest.
    pub errors: Vec<u16>,
    pub handler: Handler,
}

impl Route {
    /// A GET starts as a viewer's route. Any other starts as an editor's, and answers with an operation.
    pub fn new<F>(
        method: Method,
        path: impl Into<String>,
        id: impl Into<String>,
        handler: impl Fn(Call) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Answer> + Send + 'static,
    {
        let reads = method == Method::GET;
        Self {
            method,
            path: path.into(),
            id: id.into(),
            summary: String::new(),
            description: "",
            tag: "",
            kind: None,
            access: if reads {
                Access::Viewer
            } else {
                Access::Editor
            },
            parameters: if reads {
                vec![]
            } else {
                vec![Parameter::IdempotencyKey, Parameter::IfMatch]
            },
            body: None,
            reply: "Operation".into(),
            errors: if reads { vec![] } else { vec![409, 422] },
            handler: Box::new(move |call| Box::pin(handler(call))),
        }
    }

    pub fn about(self, summary: impl Into<String>, description: &'static str) -> Self {
        Self {
            summary: summary.into(),
            description,
            ..self
        }
    }

    pub fn of(self, kind: Kind) -> Self {
        Self {
            kind: Some(kind),
            tag: kind.plural(),
            ..self
        }
    }

    pub fn tag(self, tag: &'static str) -> Self {
        Self { tag, ..self }
    }

    pub fn access(self, access: Access) -> Self {
        Self { access, ..self }
    }

    pub fn with(mut self, parameters: &[Parameter]) -> Self {
        self.parameters.extend(parameters);
        self
    }

    pub fn takes(self, schema: impl Into<String>) -> Self {
        Self {
            body: Some(schema.into()),
            ..self
        }
    }

    pub fn gives(self, schema: impl Into<String>) -> Self {
        Self {
            reply: schema.into(),
            ..self
        }
    }

    pub fn fails(mut self, status: u16) -> Self {
        self.errors.push(status);
        self
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Parameter {
    PageSize,
    PageToken,
    LabelSelector,
    ClusterName,
    ValidateOnly,
    Wait,
    Cursor,
    TargetKind,
    TargetNamespace,
    TargetName,
    State,
    IdempotencyKey,
    IfMatch,
}

pub const LARGEST_PAGE: i64 = 1000;
pub const DEFAULT_PAGE: i64 = 100;

impl Parameter {
    pub const fn name(self) -> &'static str {
        self.describe().0
    }

    pub const fn is_header(self) -> bool {
        matches!(self, Self::IdempotencyKey | Self::IfMatch)
    }

    pub const fn describe(self) -> (&'static str, &'static str) {
        match self {
            Self::PageSize => ("pageSize", "The most items in a page. The default is 100."),
            Self::PageToken => ("pageToken", "The `nextPageToken` of the page before."),
            Self::LabelSelector => (
                "labelSelector",
                "A Kubernetes label selector, such as `tier=db,env in (a,b),!old`.",
            ),
            Self::ClusterName => ("clusterName", "Only those of this etcd cluster."),
            Self::ValidateOnly => (
                "validateOnly",
                "Store nothing, and answer 200 with the resource as it would be, defaults included.",
            ),
            Self::Wait => (
                "wait",
                "How long to hold the reply while there is no news, such as `30s`. At most `60s`.",
            ),
            Self::Cursor => (
                "cursor",
                "The `cursor` of a list, or of the last reply from this feed. Without one, the feed begins now.",
            ),
            Self::TargetKind => (
                "kind",
                "Only those whose target is of this kind: ClusterBinding, EtcdCluster, EtcdBackup, EtcdRestore or Secret.",
            ),
            Self::TargetNamespace => ("namespace", "Only those whose target is in this namespace."),
            Self::TargetName => ("name", "Only those whose target has this name."),
            Self::State => ("state", "Only those in this state."),
            Self::IdempotencyKey => (
                "Idempotency-Key",
                "For 24 hours, the same request under the same key gets the first answer again, and does nothing.",
            ),
            Self::IfMatch => (
                "If-Match",
                "Write only if the resource still has this `ETag`.",
            ),
        }
    }

    pub fn schema(self) -> Value {
        match self {
            Self::PageSize => json!({"type": "integer", "minimum": 1, "maximum": LARGEST_PAGE}),
            Self::ValidateOnly => json!({"type": "boolean"}),
            Self::State => json!({"$ref": "#/components/schemas/OperationState"}),
            Self::IdempotencyKey => json!({"type": "string", "minLength": 1, "maxLength": 255}),
            _ => json!({"type": "string"}),
        }
    }
}
