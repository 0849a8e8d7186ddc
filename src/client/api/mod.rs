//! Calls the REST API.

pub mod patience;
mod reads;
mod reply;
pub mod request;
mod send;

pub use self::{reads::Listed, request::Request, send::Api};
