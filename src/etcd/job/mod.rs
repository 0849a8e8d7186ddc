//! The Jobs that move snapshots. Each has a Secret of the same name with its whole task, keys
//! included, so it runs alike on the host and on a bound cluster.

mod access;
pub mod client;
pub mod credentials;
mod deadline;
mod error;
pub mod render;
mod request;
mod state;

pub use access::JobUser;
pub use credentials::Custody;
pub use error::Error;
pub use request::{JobContainer, JobRequest, RestoreWork, Work, recorder_instance, settings_hash};
#[cfg(test)]
pub use state::RunningJob;
pub use state::{JobState, report_in, report_of};
