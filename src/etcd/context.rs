//! What the three etcd controllers share, for one term of leadership.

use std::sync::Arc;

use super::sites::Sites;
use crate::k8s::host::Host;

pub struct Context {
    pub host: Arc<Host>,
    pub sites: Sites,
    /// The image that Jobs run.
    pub agent_image: String,
}
