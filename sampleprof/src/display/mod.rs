//! Formatting of names, locations, tables and functions.

pub(crate) mod columns;
pub(crate) mod demangle;
pub(crate) mod escape;
#[cfg(feature = "cli")]
pub(crate) mod escaping_writer;
pub(crate) mod label;
mod place;
pub(crate) mod primitives;
pub(crate) mod printing;

pub use demangle::demangle;
pub use label::{DemangledLabel, Label};
pub use place::Place;
