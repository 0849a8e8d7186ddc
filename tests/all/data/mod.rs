//! Old, restored, damaged and forged state costs no data. The slower of these tests are in `full`.

mod damage;
mod forgeries;
mod later_releases;
mod old_state;
mod stale_restores;
pub mod steps;
mod stores;
