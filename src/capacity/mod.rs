//! What the pods on a bound cluster's nodes request, the host's and everyone else's. No I/O.
//!
//! `pods` keeps the ledger up to date, and `mirror` works out from it what each virtual Node offers.

mod amounts;
mod ledger;
mod requests;

pub use amounts::Amounts;
pub use ledger::{Ledger, Load, NodeUse, ObjectPath};
pub use requests::requests_of;
