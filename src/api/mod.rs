//! The REST API.
//!
//! Each route is an axum handler in `routes`, described by its `#[utoipa::path]`. That description
//! is both what the OpenAPI document says and what the `gate` enforces, so the two cannot disagree.
//!
//! A request passes through `server` (request ID, log, CORS), then `gate` (token, limits, role,
//! parameters, body), then its handler. What is the same for every kind is in `resources`.

mod access;
mod app;
mod audit;
pub mod auth;
mod body;
mod console;
mod extract;
mod gate;
pub mod limits;
pub mod openapi;
mod problem;
mod readiness;
mod reply;
mod resources;
mod route_rules;
mod routes;
mod schema_name;
mod server;
mod sign_in;

pub use app::App;
pub use server::{health_router, router};
