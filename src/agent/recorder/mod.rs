//! The recorder: watches every key of a cluster, and stores what it sees.
//!
//! It keeps nothing of its own. After a restart it goes on from what the store holds, and etcd's
//! history is the buffer meanwhile. Any number of recorders can run at once: they only repeat each other.
//!
//! | Part | Does |
//! |---|---|
//! | `watcher` | Reads etcd, and puts revisions on the `tape` |
//! | `writer` | Takes them off it, and stores segments and the head |
//! | `surveyor` | Lists the store, and works out the windows |
//! | `housekeeper` | Checks, packs and trims the log, as `upkeep` decides |
//! | `reporter` | Tells the controller, through the log |

mod housekeeper;
mod pack;
mod reporter;
mod resume;
mod run;
mod scrub;
mod session;
mod shared;
mod surveyor;
mod tape;
#[cfg(test)]
mod tests;
mod upkeep;
mod watch_stream;
mod watcher;
mod writer;

pub use run::{record, runtime};
