//! The actions that can be asked of a resource, and the annotations that ask for them.

/// Something to do once. A request for it is an annotation whose value is a token, and the request
/// has ended when status acknowledges that token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Retry,
    Defragment,
    Restart,
    RotateCa,
    /// The token is the member's name.
    Replace,
    Run,
}

impl Action {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Retry => "retry",
            Self::Defragment => "defragment",
            Self::Restart => "restart",
            Self::RotateCa => "rotate-ca",
            Self::Replace => "replace",
            Self::Run => "run",
        }
    }
}

pub fn request_annotation(action: &str) -> String {
    format!("tapestry.io/request-{action}")
}
