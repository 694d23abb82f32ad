//! The hottest functions of a profile, and the details of one function.
//!
//! All instances of a function are summed, including inlinees and contexts. See
//! [`Tally`](crate::Tally).

mod find;
mod focus;
mod ranking;

pub use focus::{CallEdge, Focus, LineSamples, Relation};
pub use ranking::{Rank, Top, TopFunction};
