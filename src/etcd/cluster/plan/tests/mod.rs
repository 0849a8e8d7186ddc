//! Single decisions that the simulation does not reach, or reaches too seldom.

mod checks;
mod claims;
mod fixture;
mod rotation;
mod steps;
mod upgrades;
