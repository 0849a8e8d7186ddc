//! Single decisions that the simulation does not reach, or reaches too seldom.

mod checks;
mod claims;
mod fixture;
mod images;
mod large;
mod outages;
mod rotation;
mod steps;
mod upgrades;
