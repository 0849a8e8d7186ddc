//! What the three etcd controllers share, for one term of leadership.

use std::sync::Arc;

use super::{recorders::Recorders, sites::Sites};
use crate::k8s::host::Host;

pub struct Context {
    pub host: Arc<Host>,
    pub sites: Sites,
    pub recorders: Recorders,
    /// The image that Jobs run.
    pub agent_image: String,
}
