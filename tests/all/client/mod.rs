//! The client commands against the real server, through pipes and on a terminal.

mod bind;
mod clusters;
mod faults;
mod manifests;
mod reading;
mod restores;
mod sign_in;
