//! Read-only analyses of profiles.
//!
//! Each command has a module. The modules share [`tally`], which sums the instances of each
//! function, and [`profile_pair`], which matches the functions of two profiles.

pub mod diff;
pub mod overlap;
mod profile_pair;
#[cfg(feature = "report")]
pub mod report;
pub mod show;
mod tally;
pub mod top;

pub use tally::{FunctionTally, Tally};
